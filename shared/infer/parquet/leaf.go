package parquet

import (
	"fmt"

	"hivescout/shared/schema"
)

type leafKind struct {
	physical   physical
	annotation annotation
}

// leafTypes holds the types that Trino, Spark and Hive all read right.
var leafTypes = map[leafKind]schema.Type{
	{"BOOLEAN", ""}: schema.Of(schema.Boolean),
	{"FLOAT", ""}:   schema.Of(schema.Float),
	{"DOUBLE", ""}:  schema.Of(schema.Double),
	{"INT96", ""}:   schema.Of(schema.Timestamp),

	{"INT32", ""}:            schema.Of(schema.Int),
	{"INT32", "INT_8"}:       schema.Of(schema.TinyInt),
	{"INT32", "INT_16"}:      schema.Of(schema.SmallInt),
	{"INT32", "INT_32"}:      schema.Of(schema.Int),
	{"INT32", "UINT_8"}:      schema.Of(schema.SmallInt),
	{"INT32", "UINT_16"}:     schema.Of(schema.Int),
	{"INT32", unsigned32}:    schema.Of(schema.BigInt),
	{"INT32", "DATE"}:        schema.Of(schema.Date),
	{"INT32", "TIME_MILLIS"}: schema.UnreadableOf("times of day in milliseconds"),

	{"INT64", ""}:                 schema.Of(schema.BigInt),
	{"INT64", "INT_64"}:           schema.Of(schema.BigInt),
	{"INT64", "UINT_64"}:          schema.UnreadableOf("unsigned 64-bit integers"),
	{"INT64", "TIMESTAMP_MILLIS"}: schema.Of(schema.Timestamp),
	{"INT64", "TIMESTAMP_MICROS"}: schema.Of(schema.Timestamp),
	// Spark fails on these as timestamps.
	{"INT64", "TIMESTAMP_NANOS"}: {Kind: schema.BigInt, Note: "nanoseconds since 1970-01-01"},
	{"INT64", "TIME_MICROS"}:     {Kind: schema.BigInt, Note: "microseconds since midnight"},
	{"INT64", "TIME_NANOS"}:      {Kind: schema.BigInt, Note: "nanoseconds since midnight"},

	{"BYTE_ARRAY", ""}:     schema.Of(schema.Binary),
	{"BYTE_ARRAY", "UTF8"}: schema.Of(schema.String),
	{"BYTE_ARRAY", "ENUM"}: schema.Of(schema.String),
	{"BYTE_ARRAY", "JSON"}: schema.Of(schema.String),
	{"BYTE_ARRAY", "BSON"}: schema.Of(schema.Binary),

	{fixedBytes, ""}:         schema.Of(schema.Binary),
	{fixedBytes, "UUID"}:     schema.Of(schema.Binary),
	{fixedBytes, "INTERVAL"}: schema.UnreadableOf("intervals"),
	{fixedBytes, float16}:    schema.UnreadableOf("16-bit floating-point numbers"),
}

func leafType(leaf *node) schema.Type {
	known, isKnown := leafTypes[leafKind{leaf.physical, leaf.annotation}]
	switch {
	case leaf.annotation == null:
		return schema.Of(schema.Unknown)
	case leaf.annotation == decimal:
		return decimalType(leaf)
	case !isKnown:
		return schema.UnreadableOf(fmt.Sprintf("%s values marked as %s", leaf.physical, leaf.annotation))
	case leaf.annotation == unsigned32 && leaf.chunks.mayUseSignBit:
		// Trino shows them as negative.
		return schema.UnreadableOf("unsigned 32-bit integers that may exceed 2147483647")
	default:
		return known
	}
}

func decimalType(leaf *node) schema.Type {
	if leaf.precision > schema.MaxPrecision {
		return schema.UnreadableOf(fmt.Sprintf("decimals of more than %d digits", schema.MaxPrecision))
	}
	if leaf.precision < 1 || leaf.scale < 0 || leaf.scale > leaf.precision {
		return schema.UnreadableOf("decimals with an impossible precision or scale")
	}
	return schema.DecimalOf(leaf.precision, leaf.scale)
}
