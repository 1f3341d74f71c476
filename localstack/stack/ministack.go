package stack

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"

	"hivescout/localstack/install"
)

// miniStack emulates AWS, and runs the functions' binaries as its children.
type miniStack struct{}

func (miniStack) name() string { return "ministack" }

func (m miniStack) install(ctx context.Context, cache install.Cache) (launcher, error) {
	program, err := cache.PythonTool(ctx, "ministack")
	if err != nil {
		return nil, err
	}
	return func(s *Stack, dir string) (*exec.Cmd, error) {
		cmd := exec.Command(program)
		cmd.Env = []string{
			"AUTH=true", // A function may do only what the template's policy allows.
			"BIND_HOST=" + loopback,
			"MINISTACK_HOST=" + loopback,
			"GATEWAY_PORT=" + strconv.Itoa(s.ports[m.name()]),
			"SFTP_ENABLED=0", // These two would listen on fixed ports.
			"IOT_MTLS_ENABLED=0",
			"S3_DATA_DIR=" + filepath.Join(dir, "s3"),
			"STATE_DIR=" + filepath.Join(dir, "state"),
			"PYTHONUNBUFFERED=1",
			withoutDocker(dir),
		}
		return cmd, nil
	}, nil
}

// probe creates the stack's own buckets, which succeeds once S3 works.
func (miniStack) probe(ctx context.Context, s *Stack) error {
	if err := dial(ctx, s.address(miniStack{})); err != nil {
		return err
	}
	if err := s.ensureBucket(ctx, artifactBucket); err != nil {
		return err
	}
	return s.ensureBucket(ctx, ForbiddenBucket)
}

// withoutDocker hides the user's Docker engine, so that a tool behaves the same on every machine.
func withoutDocker(dir string) string {
	return "DOCKER_HOST=unix://" + filepath.Join(dir, "no-docker.sock")
}
