package hms

import (
	"strings"

	"hivescout/shared/catalog"
	"hivescout/shared/catalog/hms/internal/wire"
)

// Left to itself, the metastore lists a new or altered location and stores its size.
// Nothing refreshes that size as files arrive, and planners believe it.

const skipStatistics = "DO_NOT_UPDATE_STATS"

// unknownSize is Hive's own mark for a statistic that nobody has gathered. Planners ignore it.
const unknownSize = "-1"

func withoutStatistics() *wire.Environment {
	return &wire.Environment{Properties: map[string]string{skipStatistics: "true"}}
}

// skipTableStatistics serves a create, where only metastore 4 heeds the environment.
func skipTableStatistics(table *wire.Table) {
	if table.GetType() != catalog.View {
		table.Parameters[skipStatistics] = "true"
	}
}

// skipPartitionStatistics serves an add, which has no environment. Metastore 4 heeds the table's parameter.
// Failing that, the only partition that is left alone is one that seems to have its statistics already.
func skipPartitionStatistics(isVersion4 bool, table *wire.Table, partitions []*wire.Partition) {
	if isVersion4 && strings.EqualFold(table.Parameters[skipStatistics], "true") {
		return
	}
	keys := []string{"numFiles", "totalSize"}
	if isVersion4 {
		keys = append(keys, "numFilesErasureCoded")
	}
	for _, partition := range partitions {
		for _, key := range keys {
			if _, given := partition.Parameters[key]; !given {
				partition.Parameters[key] = unknownSize
			}
		}
	}
}
