//go:build integration

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// These types spell out the JSON that users parse, so that a field which is renamed fails a test.
type (
	statusOutput struct {
		Tables []tableStatus
		Jobs   []jobStatus
	}
	tableStatus struct {
		Database, Name, Source string
		Dropped                bool
		LastSync               *struct {
			syncCounts
			Requests int `json:"s3_requests"`
		} `json:"last_sync"`
		Job      *jobStatus
		Findings []shownFinding
	}
	jobStatus struct {
		ID, Holder, Error string
		Runs              int
	}
	syncCounts   struct{ Added, Dropped, Expired, Partitions int }
	shownFinding struct{ Code, Object string }
)

func runCLIForJSON[Output any](t *testing.T, wantExit int, args ...string) (output Output) {
	t.Helper()
	stdout, _ := runCLI(t, wantExit, append(args, "--output", "json")...)
	check(t, json.Unmarshal([]byte(stdout), &output))
	return output
}

// status is what `hivescout status` says of the folder's table.
func (f folder) status() tableStatus {
	f.t.Helper()
	tables := runCLIForJSON[statusOutput](f.t, 0, "status", f.qualifiedName(), "--stack", f.name).Tables
	if len(tables) != 1 {
		f.t.Fatalf("the status of %s has the tables %+v", f.table, tables)
	}
	return tables[0]
}

func (f folder) expectLastSync(want syncCounts) {
	f.t.Helper()
	last := f.status().LastSync
	if last == nil {
		f.t.Fatalf("%s was never synced\n%s", f.table, f.logExcerpt())
	}
	check(f.t, differ(want, last.syncCounts))
}

// expectShown checks that each text starts a line of the output. The width of the gaps between columns does not count.
func expectShown(t *testing.T, output string, starts ...string) {
	t.Helper()
	var lines []string
	for line := range strings.Lines(output) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	for _, start := range starts {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) }) {
			t.Errorf("no line starts with %q:\n%s", start, output)
		}
	}
}
