//go:build integration

package e2e

import (
	"fmt"
	"strings"
	"time"

	"hivescout/localstack/stack"
)

// row holds values as stack.Rows does, except that an int may stand for an int64.
type row = []any

// object is a Trino row or map.
type object = map[string]any

// query runs a statement in which $table stands for the folder's table.
func (f folder) query(statement string) (stack.Rows, error) {
	return local.Query(f.t.Context(), strings.ReplaceAll(statement, "$table", fmt.Sprintf("%q.%q", f.database, f.table)))
}

func (f folder) execute(statement string) {
	f.t.Helper()
	must(f.query(statement))(f.t)
}

// expectRows waits until the statement gives these rows, in this order.
func (f folder) expectRows(statement string, want ...row) {
	f.t.Helper()
	f.expectResult(statement, func(got stack.Rows) error { return differ(withInt64(want), got.Values) })
}

// expectTable waits until the table has just these columns, as "id bigint, name varchar", and these rows, in order of the first column.
func (f folder) expectTable(columns string, want ...row) {
	f.t.Helper()
	f.expectResult("SELECT * FROM $table ORDER BY 1", func(got stack.Rows) error {
		var described []string
		for _, column := range got.Columns {
			described = append(described, column.Name+" "+column.Type)
		}
		if found := strings.Join(described, ", "); found != columns {
			return fmt.Errorf("the columns are\n%s\nand not\n%s", found, columns)
		}
		return differ(withInt64(want), got.Values)
	})
}

func (f folder) expectResult(statement string, judge func(stack.Rows) error) {
	f.t.Helper()
	f.eventually(strings.ReplaceAll(statement, "$table", f.table), func() error {
		got, err := f.query(statement)
		if err != nil {
			return err
		}
		return judge(got)
	})
}

func withInt64(rows []row) []row {
	for _, r := range rows {
		widenInts(r)
	}
	return rows
}

func widenInts(value any) any {
	switch value := value.(type) {
	case int:
		return int64(value)
	case []any:
		for i := range value {
			value[i] = widenInts(value[i])
		}
	case object:
		for key := range value {
			value[key] = widenInts(value[key])
		}
	}
	return value
}

func day(year int, month time.Month, dayOfMonth int) time.Time {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}
