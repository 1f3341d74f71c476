package recipe

import (
	"maps"
	"slices"

	"hivescout/shared/catalog"
	"hivescout/shared/schema"
)

const (
	textInput  = "org.apache.hadoop.mapred.TextInputFormat"
	textOutput = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
	// SparkPath is the serde parameter without which Spark's own readers find no rows.
	SparkPath = "path"
)

// NeedsView reports whether the serde gives only strings, so that a view must supply the types.
func NeedsView(shape schema.Shape) bool { return shape.Dialect.Quoting&schema.NotPlain != 0 }

// Storage describes files of a shape to the metastore. Spark's reader options are serde parameters too.
func Storage(shape schema.Shape, columns []catalog.Column, location string) catalog.Storage {
	storage := catalog.Storage{
		Columns: slices.Clone(columns), Location: location, InputFormat: textInput, OutputFormat: textOutput, BucketCount: -1,
	}
	switch shape.Format {
	case schema.Parquet:
		storage.InputFormat = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"
		storage.OutputFormat = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"
		storage.SerDe = catalog.SerDe{Library: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe", Parameters: map[string]string{}}
	case schema.JSON:
		storage.SerDe = catalog.SerDe{Library: "org.apache.hive.hcatalog.data.JsonSerDe", Parameters: map[string]string{SparkPath: location}}
	case schema.CSV:
		storage.SerDe = csvSerDe(shape.Dialect)
		storage.SerDe.Parameters[SparkPath] = location
	}
	if NeedsView(shape) {
		for i := range storage.Columns {
			storage.Columns[i].Type = string(schema.String)
		}
	}
	return storage
}

func csvSerDe(dialect schema.Dialect) catalog.SerDe {
	serde := catalog.SerDe{
		Library:    "org.apache.hadoop.hive.serde2.OpenCSVSerde",
		Parameters: map[string]string{"sep": dialect.Separator, "separatorChar": dialect.Separator, "quoteChar": `"`},
	}
	switch {
	case dialect.Quoting&schema.NotPlain == 0:
		serde = catalog.SerDe{
			Library: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
			// Without the empty quote, Spark merges the cells after a stray one.
			Parameters: map[string]string{"sep": dialect.Separator, "field.delim": dialect.Separator, "serialization.null.format": "", "quote": ""},
		}
	case dialect.Quoting&schema.NotDoubled == 0:
		// OpenCSV always has an escape character, and would swallow backslashes. PostgreSQL cannot store NUL, the other unused one.
		serde.Parameters["escapeChar"] = unusedByte(dialect.Separator)
		serde.Parameters["escape"] = `"`
	default:
		serde.Parameters["escapeChar"] = `\`
	}
	if dialect.Header {
		serde.Parameters["header"] = "true"
	}
	return serde
}

func unusedByte(separator string) string {
	if separator == "\x01" {
		return "\x02"
	}
	return "\x01"
}

// Parameters returns the table parameters that follow from the shape, apart from Spark's copy of the schema.
func Parameters(shape schema.Shape) map[string]string {
	parameters := map[string]string{"EXTERNAL": "TRUE"}
	if shape.Dialect.Header {
		parameters["skip.header.line.count"] = "1"
	}
	return parameters
}

// PartitionStorage is the table's storage at another location.
func PartitionStorage(table catalog.Storage, location string) catalog.Storage {
	storage := table.Clone()
	storage.Location = location
	delete(storage.SerDe.Parameters, SparkPath)
	return storage
}

// escapeParameters are the only serde parameters that change while the serde stays.
var escapeParameters = []string{"escapeChar", "escape"}

// ReadsAlike reports whether a partition has all that it should take from its table. One in another format is a person's work, and takes nothing.
func ReadsAlike(table, partition catalog.Storage) bool {
	return table.SerDe.Library != partition.SerDe.Library || SameColumns(table.Columns, partition.Columns) &&
		!slices.ContainsFunc(escapeParameters, func(key string) bool { return table.SerDe.Parameters[key] != partition.SerDe.Parameters[key] })
}

// Follow returns a partition's storage after its table's has changed from old to next. What a person set on the partition stays.
func Follow(partition, old, next catalog.Storage) catalog.Storage {
	if partition.SerDe.Library != old.SerDe.Library {
		return partition
	}
	followed := PartitionStorage(next, partition.Location)
	for key, value := range partition.SerDe.Parameters {
		if value != old.SerDe.Parameters[key] && !slices.Contains(escapeParameters, key) {
			if next.SerDe.Library != old.SerDe.Library {
				// The parameter may mean nothing to the new serde.
				return partition
			}
			followed.SerDe.Parameters = withEntry(followed.SerDe.Parameters, key, value)
		}
	}
	return followed
}

func withEntry(parameters map[string]string, key, value string) map[string]string {
	entries := map[string]string{}
	maps.Copy(entries, parameters)
	entries[key] = value
	return entries
}

// SameColumns compares names and types.
func SameColumns(a, b []catalog.Column) bool {
	return slices.EqualFunc(a, b, func(c, d catalog.Column) bool { return c.Name == d.Name && c.Type == d.Type })
}
