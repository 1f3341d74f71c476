package daemon

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func newDaemon(t *testing.T) Daemon {
	t.Helper()
	dir := t.TempDir()
	d := Daemon{PIDFile: filepath.Join(dir, "pid"), LogFile: filepath.Join(dir, "log")}
	t.Cleanup(func() {
		if err := d.Stop(0); err != nil {
			t.Error(err)
		}
	})
	return d
}

// startScript returns once the script has printed "ready".
func startScript(t *testing.T, d Daemon, script string) {
	t.Helper()
	if err := d.Start(t.Context(), exec.Command("sh", "-c", script)); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(10 * time.Second); !strings.HasSuffix(d.LogTail(), "ready"); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the script is not ready: %s", d.LogTail())
		}
	}
}

func TestStopEndsTheServerAndItsChildren(t *testing.T) {
	for name, script := range map[string]string{
		"obedient":        "sleep 60 & echo ready; wait",
		"ignores SIGTERM": "trap '' TERM; sleep 60 & echo ready; wait",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDaemon(t)
			startScript(t, d, script)
			if !d.Running() {
				t.Fatal("not running after Start")
			}
			if err := d.Stop(100 * time.Millisecond); err != nil {
				t.Fatal(err)
			}
			// A shell hands the lock on to its children, so this covers them too.
			if d.Running() {
				t.Error("still running after Stop")
			}
		})
	}
}

func TestARunningServerIsNotStartedTwice(t *testing.T) {
	d := newDaemon(t)
	startScript(t, d, "echo ready; sleep 60")
	if err := d.Start(t.Context(), exec.Command("true")); err == nil {
		t.Error("the second Start succeeded")
	}
}

func TestAServerThatEndsIsNotRunning(t *testing.T) {
	d := newDaemon(t)
	startScript(t, d, "echo ready")
	if !d.endsWithin(10 * time.Second) {
		t.Error("it still counts as running")
	}
}

func TestStopSparesAProcessThatReusesThePID(t *testing.T) {
	bystander := exec.Command("sleep", "60")
	bystander.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	d := newDaemon(t)
	if err := os.WriteFile(d.PIDFile, []byte(strconv.Itoa(bystander.Process.Pid)), 0o644); err != nil {
		t.Error(err)
	}
	if err := d.Stop(time.Second); err != nil {
		t.Error(err)
	}

	if err := bystander.Process.Signal(syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	_ = bystander.Wait() // It ends by a signal either way.
	if signal := bystander.ProcessState.Sys().(syscall.WaitStatus).Signal(); signal != syscall.SIGUSR1 {
		t.Errorf("the bystander was %s before the test ended it", signal)
	}
}
