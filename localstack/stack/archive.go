package stack

import (
	"context"
	"os"
	"path/filepath"

	"hivescout/localstack/command"
	"hivescout/localstack/install"
)

// untar replaces an archive with the named members of it.
func untar(ctx context.Context, archive string, members ...string) error {
	return unpack(ctx, archive, "tar", append([]string{"-xzf", archive}, members...)...)
}

// unzip replaces an archive with its contents. It uses the JDK, since not every system has unzip.
func unzip(ctx context.Context, jdk install.JDK, archive string) error {
	return unpack(ctx, archive, jdk.Tool("jar"), "--extract", "--file", archive)
}

func unpack(ctx context.Context, archive, program string, args ...string) error {
	cmd := command.New(ctx, program, args...)
	cmd.Dir = filepath.Dir(archive)
	if err := command.Run(cmd); err != nil {
		return err
	}
	return os.Remove(archive)
}
