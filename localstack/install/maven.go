package install

import (
	"context"
	"os"
	"path/filepath"

	"hivescout/localstack/command"
	"hivescout/localstack/filelock"
)

const (
	copyDependencies = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
	mavenJDK         = 17
)

// Artifacts returns a folder with everything that pins/NAME.xml depends on.
// If unpack is not nil, it runs once, on the fresh download.
func (c Cache) Artifacts(ctx context.Context, name string, unpack func(dir string) error) (string, error) {
	pom, err := pins.ReadFile("pins/" + name + ".xml")
	if err != nil {
		return "", err
	}
	return c.Ensure(ctx, name, string(pom), func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o644); err != nil {
			return err
		}
		if err := c.download(ctx, dir); err != nil || unpack == nil {
			return err
		}
		return unpack(dir)
	})
}

func (c Cache) download(ctx context.Context, dir string) error {
	jdk, err := c.JDK(ctx, mavenJDK)
	if err != nil {
		return err
	}
	mvn, err := c.require(ctx, prerequisite{
		name:          "Maven",
		debianPackage: "maven",
		cure:          "install the package maven (Debian, Homebrew), or put mvn on PATH",
		find:          onPath("mvn"),
	})
	if err != nil {
		return err
	}
	// Before 3.9, Maven does not guard its local repository against a second Maven.
	repository := filepath.Join(c.Dir, "maven")
	lock, err := filelock.Acquire(ctx, repository+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()

	// Without --update-snapshots, Maven remembers a failed download for a day.
	cmd := command.New(ctx, mvn, "--batch-mode", "--quiet", "--strict-checksums", "--update-snapshots",
		"-Dmaven.repo.local="+repository, "-DincludeScope=runtime", "-DoutputDirectory="+dir, copyDependencies)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "JAVA_HOME="+string(jdk))
	return command.Run(cmd)
}
