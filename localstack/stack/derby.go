package stack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hivescout/localstack/command"
	"hivescout/localstack/install"
)

// derbyDatabase is the folder that etc/metastore/hive-site.xml names.
const derbyDatabase = "metastore_db"

// schemaScripts are Hive's own, by metastore version. A schema that the metastore makes for itself differs from the real one.
var schemaScripts = map[string][]string{
	"2.3.10": {"hive-schema-1.2.0", "upgrade-1.2.0-to-2.0.0", "upgrade-2.0.0-to-2.1.0", "upgrade-2.1.0-to-2.2.0", "upgrade-2.2.0-to-2.3.0"},
	"3.1.3":  {"hive-schema-3.1.0"},
	"4.0.1":  {"hive-schema-4.0.0"},
}

// installDerbyDatabase returns a folder with a database that has the schema and no data. Copying it beats loading it at each start.
func installDerbyDatabase(ctx context.Context, cache install.Cache, jdk install.JDK, derbyJars, version string) (string, error) {
	const archived = "apache-hive-metastore-4.0.1-bin/scripts/metastore/upgrade/derby"
	scripts, err := cache.Artifacts(ctx, "metastore-schemas", func(dir string) error {
		return untar(ctx, filepath.Join(dir, "hive-standalone-metastore-server-4.0.1-bin.tar.gz"), archived)
	})
	if err != nil {
		return "", err
	}
	statements := []string{fmt.Sprintf("CONNECT 'jdbc:derby:%s;create=true';\n", derbyDatabase)}
	for _, script := range schemaScripts[version] {
		path := filepath.Join(scripts, archived, script+".derby.sql")
		statements = append(statements, fmt.Sprintf("RUN '%s';\n", strings.ReplaceAll(path, "'", "''")))
	}
	program := strings.Join(statements, "")
	return cache.Ensure(ctx, "derby-"+version, derbyJars+program, func(dir string) error {
		ij := command.New(ctx, jdk.Tool("java"), "-XX:TieredStopAtLevel=1", classPath(jarsIn(derbyJars)), "org.apache.derby.tools.ij")
		ij.Dir, ij.Stdin = dir, strings.NewReader(program)
		output, err := ij.CombinedOutput()
		if err != nil {
			return fmt.Errorf("ij: %w\n%s", err, command.Tail(string(output)))
		}
		// ij goes on after a failed statement, and exits with 0.
		for line := range strings.Lines(string(output)) {
			if strings.HasPrefix(line, "ERROR ") || strings.Contains(line, "IJ ERROR") {
				return fmt.Errorf("load the schema: %s", strings.TrimSpace(line))
			}
		}
		return nil
	})
}

// copyDerbyDatabase keeps a database that is there already, so that a metastore can restart.
func copyDerbyDatabase(from, to string) error {
	target := filepath.Join(to, derbyDatabase)
	if _, err := os.Stat(target); err == nil {
		return nil
	}
	return os.CopyFS(target, os.DirFS(filepath.Join(from, derbyDatabase)))
}
