package catalog

import (
	"maps"
	"slices"
)

// Clone returns a copy that shares no memory with the table.
func (t Table) Clone() Table {
	t.Storage = t.Storage.Clone()
	t.PartitionKeys = slices.Clone(t.PartitionKeys)
	t.Parameters = maps.Clone(t.Parameters)
	return t
}

// Clone returns a copy that shares no memory with the partition.
func (p Partition) Clone() Partition {
	p.Values = slices.Clone(p.Values)
	p.Storage = p.Storage.Clone()
	p.Parameters = maps.Clone(p.Parameters)
	return p
}

// Clone returns a copy that shares no memory with the storage.
func (s Storage) Clone() Storage {
	s.Columns = slices.Clone(s.Columns)
	s.SerDe.Parameters = maps.Clone(s.SerDe.Parameters)
	s.Parameters = maps.Clone(s.Parameters)
	s.BucketColumns = slices.Clone(s.BucketColumns)
	s.SortColumns = slices.Clone(s.SortColumns)
	s.Skew = s.Skew.clone()
	return s
}

func (s Skew) clone() Skew {
	s.Columns = slices.Clone(s.Columns)
	s.Values = slices.Clone(s.Values)
	for i, values := range s.Values {
		s.Values[i] = slices.Clone(values)
	}
	s.Locations = slices.Clone(s.Locations)
	for i, location := range s.Locations {
		s.Locations[i].Values = slices.Clone(location.Values)
	}
	return s
}
