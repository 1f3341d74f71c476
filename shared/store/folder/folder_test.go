package folder_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hivescout/shared/store"
	"hivescout/shared/store/folder"
	"hivescout/shared/store/storetest"
)

func write(t *testing.T, root, key string, data []byte) {
	t.Helper()
	name := filepath.Join(root, key)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600)); err != nil {
		t.Error(err)
	}
}

func keys(t *testing.T, s store.Store, q store.Query) (found []string, _ error) {
	t.Helper()
	for entry, err := range s.List(t.Context(), q) {
		if err != nil {
			return found, err
		}
		found = append(found, entry.Key)
	}
	return found, nil
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Bucket {
		t.Helper()
		root := t.TempDir()
		return storetest.Bucket{
			Store: folder.New(root),
			Name:  "ignored",
			Put:   func(key string, data []byte) { write(t, root, key, data) },
			Delete: func(key string) {
				if err := os.Remove(filepath.Join(root, key)); err != nil {
					t.Error(err)
				}
			},
		}
	}, storetest.Differences{KeysArePaths: true, ETagIsMetadata: true})
}

func TestURIKeepsTheUsersSpelling(t *testing.T) {
	for _, c := range []struct{ root, key, want string }{
		{".", "t/a.csv", "t/a.csv"},
		{"", "", "."},
		{"./data", "t/", "./data/t/"},
		{"../data/", "a.csv", "../data/a.csv"},
		{"data", "", "data"},
		{"/", "a.csv", "/a.csv"},
	} {
		if got := folder.New(c.root).URI("ignored", c.key); got != filepath.FromSlash(c.want) {
			t.Errorf("%q in %q: got %q, want %q", c.key, c.root, got, c.want)
		}
	}
}

func TestABadRootIsNotAnEmptyFolder(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "file", nil)
	for _, root := range []string{filepath.Join(dir, "missing"), filepath.Join(dir, "file")} {
		s := folder.New(root)
		_, listErr := keys(t, s, store.Query{})
		_, statErr := s.Stat(t.Context(), "", "a.csv")
		for _, err := range []error{listErr, statErr} {
			if err == nil || errors.Is(err, store.ErrNotFound) || !strings.Contains(err.Error(), root) {
				t.Errorf("%s: got %v", root, err)
			}
		}
	}
}

func TestKeysStayBelowTheRoot(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "outside", []byte("x"))
	write(t, dir, "root/inside", []byte("x"))
	if o, err := folder.New(filepath.Join(dir, "root")).Stat(t.Context(), "", "../outside"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestAFileRewrittenDuringARead(t *testing.T) {
	root := t.TempDir()
	write(t, root, "a.csv", []byte("0123456789"))
	s := folder.New(root)
	o, err := s.Stat(t.Context(), "", "a.csv")
	if err != nil {
		t.Fatal(err)
	}
	content, err := s.Open(t.Context(), o, 0, o.Size)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	write(t, root, "a.csv", []byte("short"))
	if got, err := io.ReadAll(content); !errors.Is(err, store.ErrChanged) || len(got) > 0 {
		t.Errorf("got %q, %v", got, err)
	}
}
