// Package daemon starts servers that outlive their starter, and lets a later process find and stop them.
//
// A pid alone proves nothing, since the kernel reuses it. So a server inherits a lock on its pid file,
// and the pid counts only while that lock is held.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"hivescout/localstack/command"
	"hivescout/localstack/filelock"
)

const (
	pollInterval = 50 * time.Millisecond
	killTimeout  = 10 * time.Second
)

// Daemon is one server, running or not.
type Daemon struct {
	PIDFile string
	LogFile string
}

// Start runs cmd in a session of its own, with its output appended to the log.
func (d Daemon) Start(ctx context.Context, cmd *exec.Cmd) error {
	if d.Running() {
		return fmt.Errorf("the process of %s is running already", d.PIDFile)
	}
	pidFile, err := filelock.Acquire(ctx, d.PIDFile)
	if err != nil {
		return err
	}
	defer pidFile.Close()
	if err := pidFile.Truncate(0); err != nil {
		return err
	}
	log, err := os.OpenFile(d.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{pidFile}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // Only to reap it: the lock tells whether it runs.
	if _, err := pidFile.WriteString(strconv.Itoa(cmd.Process.Pid)); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return nil
}

// Running reports whether the process that Start made is alive.
func (d Daemon) Running() bool {
	return filelock.Held(d.PIDFile)
}

// Stop asks the server and its children to end, and kills them after grace. A server that is not running is no error.
func (d Daemon) Stop(grace time.Duration) error {
	if !d.Running() {
		return nil
	}
	recorded, err := os.ReadFile(d.PIDFile)
	if err != nil {
		return err
	}
	group, err := strconv.Atoi(string(recorded))
	if err != nil || group <= 1 {
		return fmt.Errorf("%s holds no pid", d.PIDFile)
	}
	// A group's id stays taken while it has a member, so the kill also finds children that outlive the server.
	_ = syscall.Kill(-group, syscall.SIGTERM)
	d.endsWithin(grace)
	_ = syscall.Kill(-group, syscall.SIGKILL)
	if !d.endsWithin(killTimeout) {
		return fmt.Errorf("process %d does not end", group)
	}
	return nil
}

// LogTail returns the end of the log under a line that says where the rest is.
func (d Daemon) LogTail() string {
	log, err := os.ReadFile(d.LogFile)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("  the end of %s:\n%s", d.LogFile, command.Tail(string(log)))
}

func (d Daemon) endsWithin(timeout time.Duration) bool {
	for deadline := time.Now().Add(timeout); d.Running(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
