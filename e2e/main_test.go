//go:build integration

package e2e

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"hivescout/localstack/stack"
)

var (
	local *stack.Stack
	// lake is the deployment that the tests share. One that changes its settings does so before it calls t.Parallel.
	lake *deployment
	// binDir holds the built CLI.
	binDir string
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// The tests mostly wait, so the number of cores is too low a default.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return err
	}
	if local, err = stack.Attach(); err != nil {
		return err
	}
	if binDir, err = os.MkdirTemp("", "hivescout-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)

	ctx := context.Background()
	if lake, err = deploy(ctx, nil); err != nil {
		return err
	}
	if m.Run() != 0 {
		return fmt.Errorf("the deployment %s stays for inspection, with the bucket %s and the database %s", lake.name, lake.bucket, lake.database)
	}
	return lake.remove(ctx)
}

// uniqueName suits a stack, a bucket, a database, a folder and a table alike.
func uniqueName(stem string) string { return stem + strings.ToLower(rand.Text()[:8]) }

// must takes a call's two results, and fails the test on an error: must(os.ReadFile(name))(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
