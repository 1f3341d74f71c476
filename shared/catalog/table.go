package catalog

// Table types.
const (
	External = "EXTERNAL_TABLE"
	Managed  = "MANAGED_TABLE"
	View     = "VIRTUAL_VIEW"
)

// PrincipalType says what kind of name an owner is. Zero means that the metastore did not say.
type PrincipalType int32

// Principal types, numbered as the metastore does.
const (
	User PrincipalType = iota + 1
	Role
	Group
)

// Table holds all that an alter replaces, so a table that is read, changed and written back loses nothing.
// An empty string is stored as null, which is what engines expect of a field that is not set.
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
	OwnerType        PrincipalType
	// CatalogName is filled in by metastores since 3.0.
	CatalogName string
	// CreateTime is set by the metastore. Both times are in seconds since 1970.
	CreateTime     int32
	LastAccessTime int32
	// Retention is an old field of Hive's, unrelated to the retention of partitions.
	Retention      int32
	RewriteEnabled bool
}

// Column is a column or a partition key.
type Column struct {
	Name    string
	Type    string
	Comment string
	// BlankComment keeps an empty Comment from turning into null, since engines show COMMENT ''.
	BlankComment bool
}

// Storage is the metastore's storage descriptor.
type Storage struct {
	Columns      []Column
	Location     string
	InputFormat  string
	OutputFormat string
	SerDe        SerDe
	Parameters   map[string]string
	Compressed   bool
	// BucketCount is 0 or -1 where there are no buckets.
	BucketCount            int32
	BucketColumns          []string
	SortColumns            []SortColumn
	Skew                   Skew
	StoredAsSubdirectories bool
}

// SerDe names the class that decodes rows.
type SerDe struct {
	Library    string
	Parameters map[string]string
	Name       string
	// The remaining fields exist since metastore 3.0.
	Description       string
	SerializerClass   string
	DeserializerClass string
	Type              int32
}

// SortColumn is one column of the order within a bucket.
type SortColumn struct {
	Name string
	// Order is 1 for ascending and 0 for descending.
	Order int32
}

// Skew is Hive's SKEWED BY clause.
type Skew struct {
	Columns []string
	Values  [][]string
	// Locations stands for a map, so its order means nothing.
	Locations []SkewLocation
}

// SkewLocation is the folder that holds the rows with one combination of skewed values.
type SkewLocation struct {
	Values   []string
	Location string
}

// Partition is one folder of a table. It inherits nothing, so it has a whole Storage.
type Partition struct {
	// Values are not escaped.
	Values     []string
	Storage    Storage
	Parameters map[string]string
	// CatalogName is filled in by metastores since 3.0.
	CatalogName string
	// CreateTime is set by the metastore. Both times are in seconds since 1970.
	CreateTime     int32
	LastAccessTime int32
}
