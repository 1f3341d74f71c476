package schema

import "slices"

// Format is a file format, spelled as in configuration and output.
type Format string

// The formats that become tables.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
	JSON    Format = "json"
)

// Formats lists every Format.
var Formats = []Format{Parquet, CSV, JSON}

// MaxColumns bounds the top-level columns of a file and of a table.
const MaxColumns = 10_000

// Shape is all that a table definition needs to know about a file, or about many files merged.
type Shape struct {
	Format Format `json:"format"`
	// Fields are in file order. CSV names are the header's cells as they stand, and empty without a header.
	Fields []Field `json:"fields"`
	// Dialect is set for CSV only.
	Dialect Dialect `json:"dialect,omitzero"`
	// Zstd is set for text compressed with zstd, which Hive cannot read without native Hadoop.
	Zstd bool `json:"zstd,omitempty"`
}

// Dialect is how a CSV file is written.
type Dialect struct {
	// Separator is one ASCII character.
	Separator string  `json:"separator"`
	Header    bool    `json:"header,omitempty"`
	Quoting   Quoting `json:"quoting,omitempty"`
}

// Quoting is the set of ways to read quotes that would misread a file. Sets merge by union, and zero means that any way reads it right.
type Quoting uint8

// These values are stored in table properties, so they never change.
const (
	// NotPlain rules out taking quotes as ordinary text: some cell is quoted.
	NotPlain Quoting = 1 << iota
	// NotDoubled rules out quoted cells with "" for a quote.
	NotDoubled
	// NotBackslash rules out quoted cells with \" for a quote.
	NotBackslash
)

// Equal reports whether two shapes agree in every detail.
func (s Shape) Equal(t Shape) bool {
	return s.Format == t.Format && s.Dialect == t.Dialect && s.Zstd == t.Zstd && equalFields(s.Fields, t.Fields)
}

// IsWellFormed reports whether a shape that was stored has every part that merging relies on.
func (s Shape) IsWellFormed() bool {
	return slices.Contains(Formats, s.Format) && StructOf(s.Fields...).isWellFormed()
}

func (t Type) isWellFormed() bool {
	if t.Kind == Map && t.Key == nil || (t.Kind == Map || t.Kind == Array) && t.Elem == nil {
		return false
	}
	return (t.Key == nil || t.Key.isWellFormed()) && (t.Elem == nil || t.Elem.isWellFormed()) &&
		!slices.ContainsFunc(t.Fields, func(f Field) bool { return !f.Type.isWellFormed() })
}
