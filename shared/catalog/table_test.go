package catalog_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"hivescout/shared/catalog"
)

// These tests find the fields by reflection, so a new field that Clone or Equal forgets makes them fail.

type model[T any] interface {
	Clone() T
	Equal(T) bool
}

func TestCloneAndEqualCoverEveryField(t *testing.T) {
	t.Run("Table", checkEveryField[catalog.Table])
	t.Run("Partition", checkEveryField[catalog.Partition])
	t.Run("Storage", checkEveryField[catalog.Storage])
}

func checkEveryField[T model[T]](t *testing.T) {
	original, pristine := filled[T](), filled[T]()
	clone := original.Clone()
	if !reflect.DeepEqual(clone, original) || !clone.Equal(original) {
		t.Fatalf("the clone %+v differs from %+v", clone, original)
	}
	changeEachLeaf(reflect.ValueOf(&clone).Elem(), "", func(path string) {
		if !reflect.DeepEqual(original, pristine) {
			t.Errorf("the clone shares %s", path)
		}
		if got, want := clone.Equal(pristine), strings.HasSuffix(path, ".BlankComment"); got != want {
			t.Errorf("with another %s, Equal is %t", path, got)
		}
	})
}

// filled returns a value with one item in every slice and map.
func filled[T any]() (value T) {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case reflect.Map:
			v.Set(reflect.ValueOf(map[string]string{"key": "value"}))
		default:
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func changeEachLeaf(v reflect.Value, path string, whileChanged func(path string)) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			changeEachLeaf(value, path+"."+field.Name, whileChanged)
		}
		return
	case reflect.Slice:
		changeEachLeaf(v.Index(0), path, whileChanged)
		return
	case reflect.Map:
		added := reflect.ValueOf("added")
		v.SetMapIndex(added, added)
		whileChanged(path)
		v.SetMapIndex(added, reflect.Value{})
		return
	case reflect.String:
		v.SetString("changed")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(1)
	}
	whileChanged(path)
	v.SetZero()
}

func TestNilAndEmptyAreEqual(t *testing.T) {
	empty := catalog.Table{
		PartitionKeys: []catalog.Column{},
		Parameters:    map[string]string{},
		Storage:       catalog.Storage{BucketColumns: []string{}, Skew: catalog.Skew{Values: [][]string{}, Locations: []catalog.SkewLocation{}}},
	}
	if !empty.Equal(catalog.Table{}) {
		t.Error("a table with empty lists and maps differs from the zero table")
	}
}

func TestOrderOfSkewedLocationsMeansNothing(t *testing.T) {
	storage := catalog.Storage{Skew: catalog.Skew{Locations: []catalog.SkewLocation{
		{Values: []string{"1"}, Location: "first"},
		{Values: []string{"2"}, Location: "second"},
	}}}
	reversed := storage.Clone()
	slices.Reverse(reversed.Skew.Locations)
	if !storage.Equal(reversed) {
		t.Error("the same locations in another order differ")
	}
}
