//go:build integration

package hms

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hivescout/shared/catalog"
	"hivescout/shared/catalog/catalogtest"
)

// foreignStorage sets every field of a storage descriptor, by the numbers of Hive's own IDL.
func foreignStorage(location string) record {
	return record{
		1: list{record{1: "id", 2: "int", 3: "the key"}, record{1: "blank", 2: "string", 3: ""}, record{1: "bare", 2: "string"}},
		2: location,
		3: "org.example.Input",
		4: "org.example.Output",
		5: true,
		6: 4,
		7: record{
			1: "rows", 2: "org.example.SerDe", 3: dictionary{{"field.delim", "\x01"}},
			4: "described", 5: "org.example.Serializer", 6: "org.example.Deserializer", 7: 2,
		},
		8:  list{"id"},
		9:  list{record{1: "id", 2: 1}},
		10: dictionary{{"tier", "cold"}},
		11: record{
			1: list{"id", "bare"},
			2: list{list{"1", "a"}, list{"2", "b"}},
			3: dictionary{{list{"1", "a"}, location + "/first"}, {list{"2", "b"}, location + "/second"}},
		},
		12: true,
	}
}

func TestAltersKeepWhatAnotherWriterSet(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, m realMetastore) {
		f := catalogtest.NewFixture(t, m.Subject)
		const name = "theirs"
		statistics := dictionary{{"numFiles", "3"}, {"numFilesErasureCoded", "0"}, {"totalSize", "4096"}, {"numRows", "77"}}
		m.callByNumber(t, "create_table", record{1: record{
			1: name, 2: f.Database, 3: "analysts", 5: 1_700_000_000, 6: 7,
			7:  foreignStorage(m.Root + "/theirs"),
			8:  list{record{1: "dt", 2: "string", 3: ""}},
			9:  dictionary{{"EXTERNAL", "TRUE"}, {"comment", "theirs"}, {"empty", ""}},
			12: catalog.External, 15: true, 18: int(catalog.Role),
		}})
		m.callByNumber(t, "add_partition", record{1: record{
			1: list{"1"}, 2: f.Database, 3: name, 5: 1_700_000_000, 6: foreignStorage(m.Root + "/theirs/one"), 7: statistics,
		}})
		storedTable := func() record {
			return m.callByNumber(t, "get_table_req", record{1: record{1: f.Database, 2: name}}).(record)[1].(record)
		}
		storedPartition := func() record {
			return m.callByNumber(t, "get_partition_by_name", record{1: f.Database, 2: name, 3: "dt=1"}).(record)
		}
		wantTable, wantPartition := storedTable(), storedPartition()

		added := catalog.Column{Name: "added", Type: "date"}
		table := f.Get(name)
		table.Storage.Columns = append(table.Storage.Columns, added)
		f.Must(f.Alter(table))
		partitions := f.StoredPartitions(table)
		partitions[0].Storage.Columns = append(partitions[0].Storage.Columns, added)
		f.Must(f.Catalog.AlterPartitions(t.Context(), f.Database, name, partitions))

		for _, storage := range []record{wantTable[7].(record), wantPartition[6].(record)} {
			storage[1] = slices.Concat(storage[1].(list), list{record{1: added.Name, 2: added.Type}})
		}
		if diff := cmp.Diff([]record{wantTable, wantPartition}, []record{storedTable(), storedPartition()}); diff != "" {
			t.Errorf("table and partition by field number (-want +got)\n%s", diff)
		}
	})
}
