package catalog

import (
	"maps"
	"slices"
)

// Equal compares every field, those that the metastore fills in too. Nil and empty are equal.
func (t Table) Equal(other Table) bool {
	return t.Database == other.Database &&
		t.Name == other.Name &&
		t.Type == other.Type &&
		t.Storage.Equal(other.Storage) &&
		slices.EqualFunc(t.PartitionKeys, other.PartitionKeys, Column.Equal) &&
		maps.Equal(t.Parameters, other.Parameters) &&
		t.ViewOriginalText == other.ViewOriginalText &&
		t.ViewExpandedText == other.ViewExpandedText &&
		t.Owner == other.Owner &&
		t.OwnerType == other.OwnerType &&
		t.CatalogName == other.CatalogName &&
		t.CreateTime == other.CreateTime &&
		t.LastAccessTime == other.LastAccessTime &&
		t.Retention == other.Retention &&
		t.RewriteEnabled == other.RewriteEnabled
}

// Equal compares every field, those that the metastore fills in too. Nil and empty are equal.
func (p Partition) Equal(other Partition) bool {
	return slices.Equal(p.Values, other.Values) &&
		p.Storage.Equal(other.Storage) &&
		maps.Equal(p.Parameters, other.Parameters) &&
		p.CatalogName == other.CatalogName &&
		p.CreateTime == other.CreateTime &&
		p.LastAccessTime == other.LastAccessTime
}

// Equal compares every field. Nil and empty are equal.
func (s Storage) Equal(other Storage) bool {
	return slices.EqualFunc(s.Columns, other.Columns, Column.Equal) &&
		s.Location == other.Location &&
		s.InputFormat == other.InputFormat &&
		s.OutputFormat == other.OutputFormat &&
		s.SerDe.equal(other.SerDe) &&
		maps.Equal(s.Parameters, other.Parameters) &&
		s.Compressed == other.Compressed &&
		s.BucketCount == other.BucketCount &&
		slices.Equal(s.BucketColumns, other.BucketColumns) &&
		slices.Equal(s.SortColumns, other.SortColumns) &&
		s.Skew.equal(other.Skew) &&
		s.StoredAsSubdirectories == other.StoredAsSubdirectories
}

// Equal takes a blank comment and none for the same.
func (c Column) Equal(other Column) bool {
	return c.Name == other.Name && c.Type == other.Type && c.Comment == other.Comment
}

func (s SerDe) equal(other SerDe) bool {
	return s.Library == other.Library &&
		maps.Equal(s.Parameters, other.Parameters) &&
		s.Name == other.Name &&
		s.Description == other.Description &&
		s.SerializerClass == other.SerializerClass &&
		s.DeserializerClass == other.DeserializerClass &&
		s.Type == other.Type
}

func (s Skew) equal(other Skew) bool {
	return slices.Equal(s.Columns, other.Columns) &&
		slices.EqualFunc(s.Values, other.Values, slices.Equal) &&
		slices.EqualFunc(s.sortedLocations(), other.sortedLocations(), func(a, b SkewLocation) bool {
			return slices.Equal(a.Values, b.Values) && a.Location == b.Location
		})
}

func (s Skew) sortedLocations() []SkewLocation {
	return slices.SortedFunc(slices.Values(s.Locations), func(a, b SkewLocation) int {
		return slices.Compare(a.Values, b.Values)
	})
}
