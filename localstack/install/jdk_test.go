package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// No machine has a JDK 99, so these tests find only their own.
const testMajor = 99

func fakeJava(t *testing.T, home, version string, tools ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Join(home, "bin"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, tool := range tools {
		if err := os.WriteFile(JDK(home).Tool(tool), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(home, "release"), []byte("IMPLEMENTOR=\"x\"\nJAVA_VERSION=\""+version+"\"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	return home
}

// bareMachine has no apt-get on its PATH. It returns the home folder.
func bareMachine(t *testing.T) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	t.Setenv("JAVA_HOME", "")
	return home
}

func TestJDKSearchOrder(t *testing.T) {
	home := bareMachine(t)
	jdk := func(path string) string { return fakeJava(t, filepath.Join(home, path), "99.0.1", "java", "javac") }
	expect := func(want string) {
		t.Helper()
		if got, err := (Cache{}).JDK(t.Context(), testMajor); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}

	expect(jdk(".sdkman/candidates/java/99-tem"))

	linked := jdk("linked")
	if err := os.Symlink(JDK(linked).Tool("java"), filepath.Join(home, "java")); err != nil {
		t.Fatal(err)
	}
	expect(linked)

	t.Setenv("JAVA_HOME", fakeJava(t, filepath.Join(home, "other"), "990", "java", "javac"))
	expect(linked)

	t.Setenv("JAVA_HOME", fakeJava(t, filepath.Join(home, "runtime"), "99", "java"))
	expect(linked)

	t.Setenv("JAVA_HOME", jdk("chosen"))
	expect(os.Getenv("JAVA_HOME"))

	t.Setenv("HIVESCOUT_JDK99", jdk("override"))
	expect(os.Getenv("HIVESCOUT_JDK99"))
}

func TestAWrongOverrideIsNotPassedOver(t *testing.T) {
	home := bareMachine(t)
	t.Setenv("JAVA_HOME", fakeJava(t, filepath.Join(home, "right"), "99", "java", "javac"))
	t.Setenv("HIVESCOUT_JDK99", fakeJava(t, filepath.Join(home, "wrong"), "21.0.2", "java", "javac"))
	if _, err := (Cache{}).JDK(t.Context(), testMajor); err == nil || !strings.Contains(err.Error(), "HIVESCOUT_JDK99=") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingJDKIsNamedWithItsCure(t *testing.T) {
	bareMachine(t)
	const want = "JDK 99 is missing: install OpenJDK or Temurin 99, or set HIVESCOUT_JDK99 to its home folder"
	if _, err := (Cache{}).JDK(t.Context(), testMajor); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
