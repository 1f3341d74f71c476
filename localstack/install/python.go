package install

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"hivescout/localstack/command"
)

// uv installs the pinned tools several times faster than pip, which only has to fetch uv.
const uvRequirement = "uv==0.13.15"

// usablePython holds for the versions that all the pinned tools accept. Debian ships ensurepip apart from Python.
const usablePython = "import sys, ensurepip; sys.exit(not (3, 10) <= sys.version_info < (3, 15))"

// PythonTool installs pins/NAME.txt into an environment of its own, and returns the path of the program NAME there.
func (c Cache) PythonTool(ctx context.Context, name string) (string, error) {
	requirements, err := pins.ReadFile("pins/" + name + ".txt")
	if err != nil {
		return "", err
	}
	dir, err := c.Ensure(ctx, name, string(requirements), func(dir string) error {
		bootstrap, err := c.uv(ctx)
		if err != nil {
			return err
		}
		uv := filepath.Join(bootstrap, "uv")
		if err := command.Run(command.New(ctx, uv, "venv", "--no-cache", "--python", filepath.Join(bootstrap, "python"), dir)); err != nil {
			return err
		}
		list := filepath.Join(dir, "requirements.txt")
		if err := os.WriteFile(list, requirements, 0o644); err != nil {
			return err
		}
		return command.Run(command.New(ctx, uv, "pip", "install", "--no-cache", "--python", dir, "--requirements", list))
	})
	return filepath.Join(dir, "bin", name), err
}

// uv returns a folder that holds the programs uv and python.
func (c Cache) uv(ctx context.Context) (string, error) {
	dir, err := c.Ensure(ctx, "uv", uvRequirement, func(dir string) error {
		python, err := c.require(ctx, prerequisite{
			name:          "Python 3.10 to 3.14 with venv",
			debianPackage: "python3-venv",
			cure:          "install it (Debian: python3-venv, Homebrew: python@3.13) and put it on PATH",
			find:          func() (string, bool) { return findPython(ctx) },
		})
		if err != nil {
			return err
		}
		if err := command.Run(command.New(ctx, python, "-m", "venv", dir)); err != nil {
			return err
		}
		return command.Run(command.New(ctx, filepath.Join(dir, "bin", "python"), "-m", "pip", "install", uvRequirement))
	})
	return filepath.Join(dir, "bin"), err
}

func findPython(ctx context.Context) (string, bool) {
	for _, name := range []string{"python3", "python3.14", "python3.13", "python3.12", "python3.11", "python3.10"} {
		// An interruption must not look like a missing Python.
		if exec.CommandContext(context.WithoutCancel(ctx), name, "-c", usablePython).Run() == nil {
			return name, true
		}
	}
	return "", false
}
