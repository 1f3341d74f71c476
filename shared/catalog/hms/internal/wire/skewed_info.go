package wire

import (
	"context"
	"reflect"

	"github.com/apache/thrift/lib/go/thrift"
)

// SkewedInfo is written by hand, because its third field is a map whose keys are lists.
type SkewedInfo struct {
	Columns   []string
	Values    [][]string
	Locations []SkewedLocation
}

// SkewedLocation is one entry of that map.
type SkewedLocation struct {
	Values   []string
	Location string
}

const (
	skewedColumnsField   = 1
	skewedValuesField    = 2
	skewedLocationsField = 3
)

// Equals is called by the generated code.
func (s *SkewedInfo) Equals(other *SkewedInfo) bool { return reflect.DeepEqual(s, other) }

// Read implements thrift.TStruct.
func (s *SkewedInfo) Read(ctx context.Context, in thrift.TProtocol) error {
	if _, err := in.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, kind, id, err := in.ReadFieldBegin(ctx)
		if err != nil {
			return err
		}
		switch {
		case kind == thrift.STOP:
			return in.ReadStructEnd(ctx)
		case id == skewedColumnsField && kind == thrift.LIST:
			s.Columns, err = readStrings(ctx, in)
		case id == skewedValuesField && kind == thrift.LIST:
			s.Values, err = readList(ctx, in, func(ctx context.Context) ([]string, error) { return readStrings(ctx, in) })
		case id == skewedLocationsField && kind == thrift.MAP:
			s.Locations, err = readLocations(ctx, in)
		default:
			err = in.Skip(ctx, kind)
		}
		if err != nil {
			return err
		}
		if err := in.ReadFieldEnd(ctx); err != nil {
			return err
		}
	}
}

func readLocations(ctx context.Context, in thrift.TProtocol) ([]SkewedLocation, error) {
	_, _, size, err := in.ReadMapBegin(ctx)
	if err != nil {
		return nil, err
	}
	var entries []SkewedLocation
	for range size {
		var entry SkewedLocation
		if entry.Values, err = readStrings(ctx, in); err != nil {
			return nil, err
		}
		if entry.Location, err = in.ReadString(ctx); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, in.ReadMapEnd(ctx)
}

func readStrings(ctx context.Context, in thrift.TProtocol) ([]string, error) {
	return readList(ctx, in, in.ReadString)
}

func readList[T any](ctx context.Context, in thrift.TProtocol, readItem func(context.Context) (T, error)) ([]T, error) {
	_, size, err := in.ReadListBegin(ctx)
	if err != nil {
		return nil, err
	}
	var items []T
	for range size {
		item, err := readItem(ctx)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, in.ReadListEnd(ctx)
}

// Write implements thrift.TStruct.
func (s *SkewedInfo) Write(ctx context.Context, out thrift.TProtocol) error {
	fields := []struct {
		name  string
		id    int16
		kind  thrift.TType
		write func() error
	}{
		{"columns", skewedColumnsField, thrift.LIST, func() error { return writeStrings(ctx, out, s.Columns) }},
		{"values", skewedValuesField, thrift.LIST, func() error {
			return writeList(ctx, out, thrift.LIST, s.Values, func(ctx context.Context, values []string) error { return writeStrings(ctx, out, values) })
		}},
		{"locations", skewedLocationsField, thrift.MAP, func() error { return writeLocations(ctx, out, s.Locations) }},
	}
	if err := out.WriteStructBegin(ctx, "SkewedInfo"); err != nil {
		return err
	}
	for _, field := range fields {
		if err := out.WriteFieldBegin(ctx, field.name, field.kind, field.id); err != nil {
			return err
		}
		if err := field.write(); err != nil {
			return err
		}
		if err := out.WriteFieldEnd(ctx); err != nil {
			return err
		}
	}
	if err := out.WriteFieldStop(ctx); err != nil {
		return err
	}
	return out.WriteStructEnd(ctx)
}

func writeLocations(ctx context.Context, out thrift.TProtocol, entries []SkewedLocation) error {
	if err := out.WriteMapBegin(ctx, thrift.LIST, thrift.STRING, len(entries)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := writeStrings(ctx, out, entry.Values); err != nil {
			return err
		}
		if err := out.WriteString(ctx, entry.Location); err != nil {
			return err
		}
	}
	return out.WriteMapEnd(ctx)
}

func writeStrings(ctx context.Context, out thrift.TProtocol, items []string) error {
	return writeList(ctx, out, thrift.STRING, items, out.WriteString)
}

func writeList[T any](ctx context.Context, out thrift.TProtocol, kind thrift.TType, items []T, writeItem func(context.Context, T) error) error {
	if err := out.WriteListBegin(ctx, kind, len(items)); err != nil {
		return err
	}
	for _, item := range items {
		if err := writeItem(ctx, item); err != nil {
			return err
		}
	}
	return out.WriteListEnd(ctx)
}
