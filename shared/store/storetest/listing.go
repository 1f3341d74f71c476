package storetest

import (
	"fmt"
	"slices"
	"testing"

	"hivescout/shared/store"
)

func testQueries(t *testing.T, f fixture) {
	f.wantListing(t, store.Query{})
	f.putKeys("u", "t/h=2/x", "t/h=10/x", "t/a0", "t/a/y/z", "t/a/x", "t/a.csv", "t/a-b/x", "t/B", "t2/x")

	for _, c := range []struct {
		query store.Query
		want  []string
	}{
		{store.Query{}, []string{"t/B", "t/a-b/x", "t/a.csv", "t/a/x", "t/a/y/z", "t/a0", "t/h=10/x", "t/h=2/x", "t2/x", "u"}},
		{store.Query{Prefix: "t/a"}, []string{"t/a-b/x", "t/a.csv", "t/a/x", "t/a/y/z", "t/a0"}},
		{store.Query{Prefix: "t/a/"}, []string{"t/a/x", "t/a/y/z"}},
		{store.Query{Prefix: "u"}, []string{"u"}},
		{store.Query{Prefix: "u/"}, nil},
		{store.Query{Prefix: "missing/x"}, nil},
		{store.Query{Prefix: "t//"}, nil},
		{store.Query{Prefix: "../"}, nil},
		{store.Query{Prefix: "t/a", After: "t/a/x"}, []string{"t/a/y/z", "t/a0"}},
		{store.Query{Prefix: "t/a", After: "t/a/"}, []string{"t/a/x", "t/a/y/z", "t/a0"}},
		{store.Query{Prefix: "t2", After: "a"}, []string{"t2/x"}},
		{store.Query{Prefix: "t/", After: "t2"}, nil},
		{store.Query{Shallow: true}, []string{"[t/]", "[t2/]", "u"}},
		{store.Query{Shallow: true, Prefix: "t"}, []string{"[t/]", "[t2/]"}},
		{store.Query{Shallow: true, Prefix: "t/"}, []string{"t/B", "[t/a-b/]", "t/a.csv", "[t/a/]", "t/a0", "[t/h=10/]", "[t/h=2/]"}},
		{store.Query{Shallow: true, Prefix: "t/a", After: "t/a.csv"}, []string{"[t/a/]", "t/a0"}},
		{store.Query{Shallow: true, Prefix: "t/a", After: "t/a/"}, []string{"t/a0"}},
		{store.Query{Shallow: true, Prefix: "t/a", After: "t/a/x"}, []string{"t/a0"}},
	} {
		f.wantListing(t, c.query, c.want...)
	}
}

func testAwkwardKeys(t *testing.T, f fixture) {
	var keys, folders []string
	// The last two names sort the other way round in UTF-16.
	for _, name := range []string{
		"a b", "a+b", "a%20b", "at=10%3A30", "100%", "q?x=1&y#z", `<"'>`, `back\slash`, " edge ", "line\nbreak", "bell\a",
		"_$folder$", ".hidden", "größe", "\uff5e", "\U0001f41d",
	} {
		keys, folders = append(keys, name+"/"+name), append(folders, name+"/")
	}
	f.putKeys(keys...)
	slices.Sort(keys)
	slices.Sort(folders)

	f.wantListing(t, store.Query{}, keys...)
	var marked []string
	for i, folder := range folders {
		marked = append(marked, "["+folder+"]")
		f.wantListing(t, store.Query{Prefix: folder}, keys[i])
		f.wantListing(t, store.Query{After: keys[i]}, keys[i+1:]...)
	}
	f.wantListing(t, store.Query{Shallow: true}, marked...)
	wantEachReadable(t, f)
}

func testKeysThatAreNotPaths(t *testing.T, f fixture) {
	keys := []string{"/lead", "d", "d/", "d/../up", "d/./here", "d//gap", "d/x"}
	if f.KeysArePaths {
		f.putKeys("lead", "up", "d/here", "d/gap", "d/x")
		for _, key := range keys[:len(keys)-1] {
			wantNotFound(t, f, key)
		}
		return
	}
	f.putKeys(keys...)
	f.wantListing(t, store.Query{}, keys...)
	f.wantListing(t, store.Query{Shallow: true}, "[/]", "d", "[d/]")
	f.wantListing(t, store.Query{Shallow: true, Prefix: "d/"}, "d/", "[d/../]", "[d/./]", "[d//]", "d/x")
	wantEachReadable(t, f)
}

func wantEachReadable(t *testing.T, f fixture) {
	t.Helper()
	for _, entry := range f.list(t, store.Query{}) {
		if o, err := f.Store.Stat(t.Context(), f.Name, entry.Key); err != nil || o != entry.Object {
			t.Errorf("Stat = %+v, %v; listed as %+v", o, err, entry.Object)
		}
		if got, err := f.read(t, entry.Object, 0, entry.Size); err != nil || got != entry.Key {
			t.Errorf("read %q: %q, %v", entry.Key, got, err)
		}
	}
}

func testPaging(t *testing.T, f fixture) {
	var deep, shallow []string
	for i := range store.PageSize + 5 {
		name := fmt.Sprintf("%04d", i)
		// The first page of either listing ends inside a folder.
		if i < store.PageSize-2 || i == store.PageSize+1 {
			deep, shallow = append(deep, name), append(shallow, name)
		} else {
			deep, shallow = append(deep, name+"/a", name+"/b", name+"/c"), append(shallow, "["+name+"/]")
		}
	}
	f.putKeys(deep...)

	f.wantListing(t, store.Query{}, deep...)
	f.wantListing(t, store.Query{After: deep[1]}, deep[2:]...)
	f.wantListing(t, store.Query{Shallow: true}, shallow...)
	f.wantListing(t, store.Query{Shallow: true, After: shallow[1]}, shallow[2:]...)

	listing := f.Store.List(t.Context(), store.Query{Bucket: f.Name})
	for range 2 {
		for entry, err := range listing {
			if err != nil || entry.Key != deep[0] {
				t.Errorf("a listing that was left early starts again at %q, %v", entry.Key, err)
			}
			break
		}
	}
}

func testDeletedFolder(t *testing.T, f fixture) {
	f.putKeys("t/gone/deep/x", "t/kept/deep/x")
	f.Delete("t/gone/deep/x")
	f.wantListing(t, store.Query{Prefix: "t/", Shallow: true}, "[t/kept/]")
}
