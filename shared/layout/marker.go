package layout

import (
	"regexp"
	"strings"
)

// Marker shows that a folder belongs to a table format with a log of its own. A plain table over it would show deleted rows.
type Marker struct {
	Format string
	// Root is the folder of that table, as a key prefix.
	Root string
	URI  string
}

// MarkerFolders are the folders, directly in a table's root, that hold markers. Hive ACID has none: its data folders are the markers.
var MarkerFolders = []string{"_delta_log/", ".hoodie/", "metadata/"}

var markers = []struct {
	format string
	// hint spares most keys the expression.
	hint    string
	pattern *regexp.Regexp
}{
	{"Delta Lake", "_delta_log/", regexp.MustCompile(`(?:^|/)(_delta_log/)`)},
	{"Hudi", ".hoodie/", regexp.MustCompile(`(?:^|/)(\.hoodie/)`)},
	{"Iceberg", "metadata/", regexp.MustCompile(`(?:^|/)(metadata/)(?:v?\d+(?:-[^/]*)?(?:\.gz)?\.metadata\.json(?:\.gz)?|version-hint\.text|snap-[^/]+\.avro)$`)},
	{"Hive ACID", "delta_", regexp.MustCompile(`(?:^|/)((?:delete_)?delta_\d{7,}_\d{7,}(?:_\d+)?(?:_v\d+)?/)`)},
	{"Hive ACID", "base_", regexp.MustCompile(`(?:^|/)(base_\d{7,}(?:_v\d+)?/)`)},
}

// MarkerOf reports whether the key is a marker.
func (l Layout) MarkerOf(key string) (Marker, bool) {
	for _, m := range markers {
		if !strings.Contains(key, m.hint) {
			continue
		}
		if at := m.pattern.FindStringSubmatchIndex(key); at != nil {
			return Marker{Format: m.format, Root: key[:at[2]], URI: l.SourceBase + key[:at[2]]}, true
		}
	}
	return Marker{}, false
}
