package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestConcurrentInstallsBuildOnce(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	var builds atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			dir, err := cache.Ensure(t.Context(), "tool", "1", func(dir string) error {
				builds.Add(1)
				time.Sleep(50 * time.Millisecond)
				return os.WriteFile(filepath.Join(dir, "program"), nil, 0o644)
			})
			if err != nil || !exists(filepath.Join(dir, "program")) {
				t.Errorf("got the incomplete folder %q, %v", dir, err)
			}
		})
	}
	group.Wait()
	if builds.Load() != 1 {
		t.Errorf("built %d times", builds.Load())
	}
}

func TestAnInterruptedInstallStartsOver(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	_, err := cache.Ensure(t.Context(), "tool", "1", func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o644), context.Canceled)
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	dir, err := cache.Ensure(t.Context(), "tool", "1", func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "whole"), nil, 0o644)
	})
	if err != nil || exists(filepath.Join(dir, "half")) || !exists(filepath.Join(dir, "whole")) {
		t.Errorf("the second install did not replace the first: %v", err)
	}
}

func TestANewPinLeavesTheOldPackageInPlace(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	install := func(pin string) string {
		dir, err := cache.Ensure(t.Context(), "tool", pin, func(dir string) error {
			return os.WriteFile(filepath.Join(dir, pin), nil, 0o644)
		})
		if err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, pin)
	}
	if older, newer := install("1"), install("2"); !exists(older) || !exists(newer) {
		t.Errorf("want both %s and %s", older, newer)
	}
}
