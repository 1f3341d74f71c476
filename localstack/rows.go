package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"hivescout/localstack/stack"
)

// printRows prints a result as a table under a ruled heading.
func printRows(out io.Writer, rows stack.Rows) error {
	if len(rows.Columns) == 0 {
		return nil
	}
	lines := make([][]string, 2+len(rows.Values))
	for i, column := range rows.Columns {
		heading := formatValue(column.Name, "varchar")
		width := utf8.RuneCountInString(heading)
		for r, row := range rows.Values {
			cell := formatValue(row[i], column.Type)
			lines[2+r] = append(lines[2+r], cell)
			width = max(width, utf8.RuneCountInString(cell))
		}
		lines[0] = append(lines[0], heading)
		lines[1] = append(lines[1], strings.Repeat("─", width))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		fmt.Fprintf(table, "  %s\n", strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func formatValue(value any, trinoType string) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case string:
		if strings.ContainsFunc(value, unicode.IsControl) {
			return strconv.Quote(value)
		}
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []byte:
		return fmt.Sprintf("X'%X'", value)
	case time.Time:
		return value.Format(timeLayout(trinoType))
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = formatValue(item, "")
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			fields = append(fields, formatValue(name, "varchar")+"="+formatValue(value[name], ""))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func timeLayout(trinoType string) string {
	layout := "2006-01-02 15:04:05.999999999"
	switch {
	case trinoType == "date":
		return time.DateOnly
	case strings.HasPrefix(trinoType, "time("):
		layout = "15:04:05.999999999"
	}
	if strings.HasSuffix(trinoType, "with time zone") {
		layout += " -07:00"
	}
	return layout
}
