//go:build unix

package folder_test

import (
	"errors"
	"net"
	"os"
	"slices"
	"syscall"
	"testing"

	"hivescout/shared/store"
	"hivescout/shared/store/folder"
)

func TestLinksAndSpecialFiles(t *testing.T) {
	// A socket's path must be short, so all paths are relative.
	t.Chdir(t.TempDir())
	write(t, ".", "t/file", []byte("content"))
	socket, err := new(net.ListenConfig).Listen(t.Context(), "unix", "socket")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	if err := errors.Join(
		syscall.Mkfifo("fifo", 0o600),
		os.Symlink("t/file", "to-file"), os.Symlink("t", "to-folder"), os.Symlink("..", "t/to-parent"),
		os.Symlink("to-itself", "to-itself"), os.Symlink("missing", "to-nothing"), os.Symlink("fifo", "to-fifo"),
	); err != nil {
		t.Fatal(err)
	}

	s := folder.New(".")
	for query, want := range map[store.Query][]string{
		{}:                     {"t/file", "to-file"},
		{Shallow: true}:        {"t/", "to-file"},
		{Prefix: "to-folder/"}: {"to-folder/file"},
		{Prefix: "fifo/"}:      nil,
	} {
		if got, err := keys(t, s, query); err != nil || !slices.Equal(got, want) {
			t.Errorf("%+v: got %q, %v; want %q", query, got, err, want)
		}
	}
	if o, err := s.Stat(t.Context(), "", "to-file"); err != nil || o.Size != int64(len("content")) {
		t.Errorf("a link has its target's size: got %+v, %v", o, err)
	}
	if _, err := s.Open(t.Context(), store.Object{Key: "fifo", Size: 1, ETag: "x"}, 0, 1); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a FIFO: got %v", err)
	}
}
