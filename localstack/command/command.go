// Package command runs other programs quietly, and shows their last words when they fail.
package command

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const tailLines = 30

// New is exec.CommandContext, except that the end of ctx also ends the program's children.
func New(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// Run runs cmd and discards its output, unless it fails.
func Run(cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, Tail(string(output)))
	}
	return nil
}

// Tail returns the last lines of a program's output, indented.
// It leaves out Java's stack frames, which would crowd out the causes.
func Tail(output string) string {
	var lines []string
	for line := range strings.Lines(output) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "\tat ") {
			lines = append(lines, "    "+strings.TrimRight(line, "\r\n"))
		}
	}
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
