// Package install finds the programs that the local stack needs, and keeps its pinned downloads in a cache
// that all checkouts share.
package install

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"hivescout/localstack/filelock"
)

//go:embed pins
var pins embed.FS

// completeMarker is written last, so a folder without it is the remains of an interrupted install.
const completeMarker = ".complete"

// Cache is a folder of installed packages. It is safe for concurrent use, by several processes too.
type Cache struct {
	Dir string
	// Progress gets a line for each package that has to be installed. It may be nil.
	Progress io.Writer
}

// UserCache returns the cache that HIVESCOUT_CACHE names, or else the one in the user's cache folder.
func UserCache() (Cache, error) {
	if dir := os.Getenv("HIVESCOUT_CACHE"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Cache{Dir: dir}, err
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return Cache{}, fmt.Errorf("no cache folder (%w): set HIVESCOUT_CACHE", err)
	}
	return Cache{Dir: filepath.Join(dir, "hivescout")}, nil
}

// Ensure returns the folder of a package, which build fills the first time. A new recipe gets a new folder,
// so checkouts with different pins do not disturb each other.
func (c Cache) Ensure(ctx context.Context, name, recipe string, build func(dir string) error) (string, error) {
	digest := sha256.Sum256([]byte(recipe))
	dir := filepath.Join(c.Dir, "packages", fmt.Sprintf("%s-%x", name, digest[:4]))
	lock, err := filelock.Acquire(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()

	marker := filepath.Join(dir, completeMarker)
	if exists(marker) {
		return dir, nil
	}
	c.announce(name)
	// It is built in place because a Python environment cannot be renamed.
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	if err := build(dir); err != nil {
		return "", fmt.Errorf("install %s: %w", name, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

func (c Cache) announce(name string) {
	if c.Progress != nil {
		fmt.Fprintf(c.Progress, "Installing %s (once)\n", name)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
