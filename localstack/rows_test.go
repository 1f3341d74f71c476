package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hivescout/localstack/stack"
)

func TestPrintRows(t *testing.T) {
	day := time.Date(2024, 3, 9, 0, 0, 0, 0, time.UTC)
	rows := stack.Rows{
		Columns: []stack.Column{{Name: "city", Type: "varchar"}, {Name: "day", Type: "date"}, {Name: "nested", Type: "array(double)"}},
		Values: [][]any{
			{"Malmö", day, []any{1.5, nil}},
			{"a\tb", nil, map[string]any{"z": []byte{1}, "at": day}},
		},
	}
	const want = `  city    day         nested
  ──────  ──────────  ─────────────────────────────────
  Malmö   2024-03-09  [1.5, NULL]
  "a\tb"  NULL        {at=2024-03-09 00:00:00, z=X'01'}
`
	var got strings.Builder
	if err := printRows(&got, rows); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}
