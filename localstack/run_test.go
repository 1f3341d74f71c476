package main

import (
	"errors"
	"testing"
)

func TestTheCommandsExitStatusIsPassedOn(t *testing.T) {
	err := runInForeground(t.Context(), []string{"STATUS=7"}, "sh", "-c", "exit $STATUS")
	if !errors.Is(err, exitStatusError(7)) {
		t.Errorf("got %v", err)
	}
}
