package stack

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hivescout/localstack/install"
)

const (
	becomesReady = "env > ready.tmp; mv ready.tmp ready; exec sleep 60"
	neverReady   = "exec sleep 60"
)

// scripted takes the place of a service with a shell script, which is ready once it has made the file ready.
type scripted struct {
	service
	script string
}

func (f scripted) install(context.Context, install.Cache) (launcher, error) {
	return func(*Stack, string) (*exec.Cmd, error) { return exec.Command("sh", "-c", f.script), nil }, nil
}

func (f scripted) probe(_ context.Context, s *Stack) error {
	_, err := os.Stat(s.workDir(f.name(), "ready"))
	return err
}

func privateStack(t *testing.T) *Stack {
	t.Helper()
	t.Setenv("HIVESCOUT_CACHE", t.TempDir())
	s, err := Locate(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func mustStart(t *testing.T, s *Stack, wanted ...service) (stop func() error) {
	t.Helper()
	stop, err := s.start(t.Context(), wanted)
	if err != nil {
		t.Fatal(err)
	}
	return stop
}

func expectRunning(t *testing.T, s *Stack, want string) {
	t.Helper()
	var running []string
	for _, service := range allServices() {
		if s.daemon(service).Running() {
			running = append(running, service.name())
		}
	}
	if got := strings.Join(running, " "); got != want {
		t.Errorf("running: %q, want %q", got, want)
	}
}

func TestAFailedStartShowsItsLogAndLeavesNothingRunning(t *testing.T) {
	s := privateStack(t)
	_, err := s.start(t.Context(), []service{scripted{miniStack{}, neverReady}, scripted{trinoServer{}, "echo no such plugin; exit 1"}})
	if err == nil || !strings.Contains(err.Error(), "trino.log:\n    no such plugin") {
		t.Errorf("got %v", err)
	}
	expectRunning(t, s, "")
	if _, err := os.Stat(filepath.Join(s.LogDir(), "trino.log")); err != nil {
		t.Errorf("the log is gone: %v", err)
	}
}

func TestAnInterruptedStartLeavesNothingRunning(t *testing.T) {
	s := privateStack(t)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := s.start(ctx, []service{scripted{miniStack{}, neverReady}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	expectRunning(t, s, "")
}

func TestASecondStartStopsOnlyWhatItStarted(t *testing.T) {
	s := privateStack(t)
	aws, trino := scripted{miniStack{}, becomesReady}, scripted{trinoServer{}, becomesReady}
	stopFirst := mustStart(t, s, aws)
	endpoint := s.awsEndpoint()
	stopSecond := mustStart(t, s, aws, trino)
	expectRunning(t, s, "ministack trino")
	if s.awsEndpoint() != endpoint {
		t.Errorf("the endpoint moved from %s to %s", endpoint, s.awsEndpoint())
	}

	if err := stopSecond(); err != nil {
		t.Fatal(err)
	}
	expectRunning(t, s, "ministack")
	if err := stopFirst(); err != nil {
		t.Fatal(err)
	}
	expectRunning(t, s, "")
	if _, err := os.Stat(s.workDir()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the data is still there: %v", err)
	}
}

func TestAStrangerOnThePortIsNotTakenForTheService(t *testing.T) {
	s := privateStack(t)
	mustStart(t, s, scripted{miniStack{}, becomesReady})
	stranger, err := net.Listen("tcp", s.address(trinoServer{}))
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	if _, err := s.start(t.Context(), []service{scripted{trinoServer{}, becomesReady}}); err == nil || !strings.Contains(err.Error(), "port is taken") {
		t.Errorf("got %v", err)
	}
}

func TestTheUsersAWSSettingsReachNoChild(t *testing.T) {
	s := privateStack(t)
	t.Setenv("AWS_PROFILE", "production")
	mustStart(t, s, scripted{miniStack{}, becomesReady})
	ofService, err := os.ReadFile(s.workDir("ministack", "ready"))
	if err != nil {
		t.Fatal(err)
	}
	for child, env := range map[string]string{"a service": string(ofService), "a command": strings.Join(s.Environ(), "\n")} {
		if strings.Contains(env, "AWS_PROFILE") || !strings.Contains(env, "AWS_ENDPOINT_URL="+s.awsEndpoint()) {
			t.Errorf("%s has the user's profile, or lacks our endpoint", child)
		}
	}
}

func TestAttachNeedsTheMainServicesAndNamesTheCure(t *testing.T) {
	s := privateStack(t)
	if _, err := Attach(); err == nil || !strings.Contains(err.Error(), "localstack up") {
		t.Errorf("before the start: got %v", err)
	}
	mustStart(t, s, scripted{miniStack{}, becomesReady}, scripted{trinoServer{}, becomesReady}, scripted{metastore{MainMetastore}, becomesReady})
	attached, err := Attach()
	if err != nil {
		t.Fatal(err)
	}
	if uri, err := attached.Metastore(MainMetastore); err != nil || uri != s.metastoreURI(MainMetastore) {
		t.Errorf("the main metastore: got %q, %v", uri, err)
	}
	if _, err := attached.Metastore("2.3.10"); err == nil || !strings.Contains(err.Error(), "--all-metastores") {
		t.Errorf("an old metastore: got %v", err)
	}
}
