package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"hivescout/shared/catalog"
	"hivescout/shared/plan"
	"hivescout/shared/recipe"
	"hivescout/shared/record"
	"hivescout/shared/schema"
)

// ddl spells a plan's table, new partitions and view in Hive's SQL. It leaves out our marks, so the result is the user's own table.
func ddl(p plan.Plan) string {
	table := *p.Table
	var out strings.Builder
	fmt.Fprintf(&out, "CREATE EXTERNAL TABLE %s (\n%s\n)\n", qualified(table), columnList(table.Storage.Columns))
	if len(table.PartitionKeys) > 0 {
		fmt.Fprintf(&out, "PARTITIONED BY (\n%s\n)\n", columnList(table.PartitionKeys))
	}
	fmt.Fprintf(&out, "ROW FORMAT SERDE %s\n", literal(table.Storage.SerDe.Library))
	out.WriteString(propertyList("WITH SERDEPROPERTIES", table.Storage.SerDe.Parameters))
	fmt.Fprintf(&out, "STORED AS INPUTFORMAT %s\nOUTPUTFORMAT %s\nLOCATION %s\n",
		literal(table.Storage.InputFormat), literal(table.Storage.OutputFormat), literal(table.Storage.Location))
	properties := maps.Clone(table.Parameters)
	maps.DeleteFunc(properties, func(key, _ string) bool {
		return record.IsOwnProperty(key) || key == "EXTERNAL" || key == "transient_lastDdlTime" || key == "DO_NOT_UPDATE_STATS"
	})
	out.WriteString(propertyList("TBLPROPERTIES", properties))
	statements := []string{strings.TrimSuffix(out.String(), "\n")}
	for _, partition := range p.Add {
		statements = append(statements, addPartition(table, partition))
	}
	if p.View != nil {
		statements = append(statements, fmt.Sprintf("CREATE VIEW %s AS\n%s", qualified(*p.View), p.View.ViewExpandedText))
	}
	return strings.Join(statements, ";\n") + ";\n"
}

func addPartition(table catalog.Table, partition plan.Partition) string {
	pairs := make([]string, len(partition.Values))
	for i, value := range partition.Values {
		pairs[i] = recipe.HiveName(table.PartitionKeys[i].Name) + "=" + literal(value)
	}
	return fmt.Sprintf("ALTER TABLE %s ADD IF NOT EXISTS PARTITION (%s) LOCATION %s", qualified(table), strings.Join(pairs, ", "), literal(partition.Location))
}

func qualified(table catalog.Table) string {
	return recipe.HiveName(table.Database) + "." + recipe.HiveName(table.Name)
}

func columnList(columns []catalog.Column) string {
	lines := make([]string, len(columns))
	for i, column := range columns {
		lines[i] = "  " + recipe.HiveName(column.Name) + " " + sqlType(column.Type)
		if column.Comment != "" {
			lines[i] += " COMMENT " + literal(column.Comment)
		}
	}
	return strings.Join(lines, ",\n")
}

// sqlType quotes the names of struct fields, which the metastore stores bare but SQL may take for keywords.
func sqlType(stored string) string {
	t, err := schema.ParseType(stored)
	if err != nil {
		return Printable(stored)
	}
	return quoteFields(t).String()
}

func quoteFields(t schema.Type) schema.Type {
	if t.Elem != nil {
		t.Elem = new(quoteFields(*t.Elem))
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i] = schema.Field{Name: recipe.HiveName(f.Name), Type: quoteFields(f.Type)}
	}
	return t
}

func propertyList(clause string, properties map[string]string) string {
	if len(properties) == 0 {
		return ""
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		lines = append(lines, "  "+literal(key)+"="+literal(properties[key]))
	}
	return clause + " (\n" + strings.Join(lines, ",\n") + "\n)\n"
}

// literal also escapes the semicolon, at which Hive's shells would split a script, and the $ of a variable, which they would expand.
func literal(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '\'' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == ';' || unicode.IsControl(r) || strings.HasPrefix(text[i:], "${"):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return "'" + out.String() + "'"
}
