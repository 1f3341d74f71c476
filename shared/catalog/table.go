package catalog

// Table types.
const (
	External = "EXTERNAL_TABLE"
	View     = "VIRTUAL_VIEW"
)

// Table holds all that an alter replaces, so a table that is read, changed and written back loses nothing.
type Table struct {
	Database      string
	Name          string
	Type          string
	Storage       Storage
	PartitionKeys []Column
	Parameters    map[string]string
	// ViewOriginalText is what Trino reads of a view, and ViewExpandedText what Hive and Spark read.
	ViewOriginalText string
	ViewExpandedText string
	Owner            string
}

// Column is a column or a partition key.
type Column struct {
	Name    string
	Type    string
	Comment string
}

// Storage is the metastore's storage descriptor.
type Storage struct {
	Columns      []Column
	Location     string
	InputFormat  string
	OutputFormat string
	SerDe        SerDe
}

// SerDe names the class that decodes rows.
type SerDe struct {
	Library    string
	Parameters map[string]string
}

// Partition is one folder of a table. It inherits nothing, so it has a whole Storage.
type Partition struct {
	// Values are not escaped.
	Values     []string
	Storage    Storage
	Parameters map[string]string
}
