package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"hivescout/localstack/command"
	"hivescout/localstack/filelock"
)

// prerequisite is a program that comes from the system, not from our cache.
type prerequisite struct {
	name          string
	debianPackage string
	cure          string
	find          func() (path string, found bool)
}

// require finds a prerequisite. Where it is missing and we are root on a system with apt-get, it is installed.
func (c Cache) require(ctx context.Context, p prerequisite) (string, error) {
	if path, found := p.find(); found {
		return path, nil
	}
	if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
		return "", fmt.Errorf("%s is missing: %s", p.name, p.cure)
	}
	lock, err := filelock.Acquire(ctx, filepath.Join(c.Dir, "apt.lock"))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if path, found := p.find(); found {
		return path, nil
	}
	c.announce(p.debianPackage)
	if aptGet(ctx, "update") == nil && aptGet(ctx, "install", "--yes", "--no-install-recommends", p.debianPackage) == nil {
		if path, found := p.find(); found {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is missing, and `apt-get install %s` did not supply it: %s", p.name, p.debianPackage, p.cure)
}

func aptGet(ctx context.Context, args ...string) error {
	// Killing apt-get halfway would leave the system's packages broken.
	cmd := command.New(context.WithoutCancel(ctx), "apt-get", args...)
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	return command.Run(cmd)
}

func onPath(program string) func() (string, bool) {
	return func() (string, bool) {
		path, err := exec.LookPath(program)
		return path, err == nil
	}
}
