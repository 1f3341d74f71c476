package command

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestAFailureShowsTheEndOfTheOutput(t *testing.T) {
	err := Run(New(t.Context(), "sh", "-c", `echo first; seq 100; printf 'the cause\n\tat a.Frame\n' >&2; exit 3`))
	if err == nil {
		t.Fatal("no error")
	}
	if message := err.Error(); !strings.HasPrefix(message, "sh: exit status 3\n") ||
		!strings.HasSuffix(message, "    100\n    the cause") || strings.Contains(message, "first") {
		t.Errorf("got:\n%s", message)
	}
}

func TestCancellingEndsTheChildrenToo(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	began := time.Now()
	// A child that survived would hold the output open, and Run with it.
	if err := Run(New(ctx, "sh", "-c", "sleep 30 & wait")); err == nil || time.Since(began) > 20*time.Second {
		t.Errorf("got %v after %s", err, time.Since(began))
	}
}
