package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// JDK is the home folder of a Java Development Kit.
type JDK string

// Tool returns the path of one of the JDK's programs.
func (j JDK) Tool(name string) string {
	return filepath.Join(string(j), "bin", name)
}

// JDK finds a JDK of exactly this major version. HIVESCOUT_JDK17 and its like override the search.
func (c Cache) JDK(ctx context.Context, major int) (JDK, error) {
	override := fmt.Sprintf("HIVESCOUT_JDK%d", major)
	if home := os.Getenv(override); home != "" {
		if !isJDK(home, major) {
			return "", fmt.Errorf("%s=%s is not the home folder of a JDK %d", override, home, major)
		}
		home, err := filepath.Abs(home)
		return JDK(home), err
	}
	home, err := c.require(ctx, prerequisite{
		name:          fmt.Sprintf("JDK %d", major),
		debianPackage: fmt.Sprintf("openjdk-%d-jdk-headless", major),
		cure:          fmt.Sprintf("install OpenJDK or Temurin %d, or set %s to its home folder", major, override),
		find:          func() (string, bool) { return findJDK(major) },
	})
	return JDK(home), err
}

func findJDK(major int) (string, bool) {
	for _, home := range possibleJDKs() {
		if filepath.IsAbs(home) && isJDK(home, major) {
			return home, true
		}
	}
	return "", false
}

// possibleJDKs lists home folders, with those first that the user chose.
func possibleJDKs() []string {
	homes := []string{os.Getenv("JAVA_HOME")}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if java, err := filepath.EvalSymlinks(filepath.Join(dir, "java")); err == nil {
			homes = append(homes, filepath.Dir(filepath.Dir(java)))
		}
	}
	for _, pattern := range []string{
		"$HOME/.sdkman/candidates/java/*",
		"$HOME/.jdks/*",
		"$HOME/Library/Java/JavaVirtualMachines/*/Contents/Home",
		"/usr/lib/jvm/*",
		"/usr/lib64/jvm/*",
		"/usr/java/*",
		"/opt/java/*",
		"/Library/Java/JavaVirtualMachines/*/Contents/Home",
		"/opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
		"/usr/local/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
	} {
		matches, _ := filepath.Glob(os.ExpandEnv(pattern)) // A pattern that $HOME spoils matches nothing.
		homes = append(homes, matches...)
	}
	return homes
}

var majorVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="(\d+)`)

// isJDK reads the release file, which is much quicker than asking java. A runtime without a compiler does not count.
func isJDK(home string, major int) bool {
	release, err := os.ReadFile(filepath.Join(home, "release"))
	if err != nil {
		return false
	}
	match := majorVersion.FindSubmatch(release)
	return match != nil && string(match[1]) == strconv.Itoa(major) && exists(JDK(home).Tool("javac"))
}
