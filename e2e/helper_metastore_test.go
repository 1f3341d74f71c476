//go:build integration

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hivescout/localstack/stack"
	"hivescout/shared/catalog"
	"hivescout/shared/catalog/hms"
)

func metastoreURI(t *testing.T, version string) string {
	t.Helper()
	return must(local.Metastore(version))(t)
}

func connectMetastore(t *testing.T, version string) *hms.Client {
	t.Helper()
	client := must(hms.New(hms.Config{URIs: []string{metastoreURI(t, version)}}))(t)
	t.Cleanup(func() { check(t, client.Close()) })
	return client
}

func (f folder) metastore() *hms.Client { return connectMetastore(f.t, stack.MainMetastore) }

// definition returns the table or view as the metastore holds it now.
func (f folder) definition() catalog.Table {
	f.t.Helper()
	return must(f.metastore().Table(f.t.Context(), f.database, f.table))(f.t)
}

// raw returns the folder with the table of strings beneath its view.
func (f folder) raw() folder { return f.folderAt(f.t, f.prefix, f.table+"__raw") }

// expectTableNames waits until these, in order, are all the names that start like the folder's table.
func (f folder) expectTableNames(want ...string) {
	f.t.Helper()
	metastore := f.metastore()
	f.eventually("the tables named like "+f.table, func() error {
		names, err := metastore.TableNames(f.t.Context(), f.database)
		if err != nil {
			return err
		}
		return differ(want, slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, f.table) }))
	})
}

func (f folder) expectNoTable() {
	f.t.Helper()
	f.expectTableNames()
}

// expectPartitions waits until these, in order, are all the table's partitions.
func (f folder) expectPartitions(want ...string) {
	f.t.Helper()
	metastore := f.metastore()
	f.eventually("the partitions of "+f.table, func() error {
		names, err := metastore.PartitionNames(f.t.Context(), f.database, f.table)
		if err != nil {
			return err
		}
		slices.Sort(names)
		return differ(want, names)
	})
}

// expectProperty waits until a property has the text in it. An empty text means that the property is absent.
func (f folder) expectProperty(key, text string) {
	f.t.Helper()
	metastore := f.metastore()
	f.eventually("the property "+key+" of "+f.table, func() error {
		table, err := metastore.Table(f.t.Context(), f.database, f.table)
		if value, present := table.Parameters[key]; err == nil && (present != (text != "") || !strings.Contains(value, text)) {
			return fmt.Errorf("it is %q, where %q is expected", value, text)
		}
		return err
	})
}

// setProperty does what a person would with ALTER TABLE in Hive or Spark.
func (f folder) setProperty(key, value string) {
	f.t.Helper()
	table := f.definition()
	table.Parameters[key] = value
	check(f.t, f.metastore().AlterTable(f.t.Context(), f.table, table, catalog.Condition{}))
}
