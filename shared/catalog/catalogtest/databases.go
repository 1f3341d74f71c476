package catalogtest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hivescout/shared/catalog"
)

func databasesAreListedInOrder(f *Fixture) {
	earlier := uniqueName("A_Conformance")
	f.Must(f.Catalog.EnsureDatabase(f.Context(), earlier))
	names, err := f.Catalog.Databases(f.Context())
	f.Must(err)
	if !slices.IsSorted(names) || !slices.Contains(names, strings.ToLower(earlier)) || !slices.Contains(names, f.Database) {
		f.Errorf("got %q, want a sorted list with %s in lower case and %s", names, earlier, f.Database)
	}
}

func manyEnsureOneDatabase(f *Fixture) {
	table := f.NewTable()
	table.Database = uniqueName("conformance")
	ensure := func() error { return f.Catalog.EnsureDatabase(f.Context(), table.Database) }
	f.Must(errors.Join(atOnce(ensure)...))
	f.Must(f.Catalog.CreateTable(f.Context(), table))

	f.Must(ensure())
	_, err := f.Catalog.Table(f.Context(), table.Database, table.Name)
	f.Must(err)
	f.Must(f.Catalog.DropTable(f.Context(), table.Database, table.Name))
}

func badDatabaseNamesAreRefused(f *Fixture) {
	for _, name := range []string{"", `back\slash`, "münchen", strings.Repeat("d", catalog.MaxDatabaseName+1)} {
		f.WantError(f.Catalog.EnsureDatabase(f.Context(), name), catalog.ErrRefused)
	}
}

func missingDatabaseIsEmpty(f *Fixture) {
	table := f.NewTable("dt")
	table.Database = uniqueName("missing")

	names, err := f.Catalog.TableNames(f.Context(), table.Database)
	f.Must(err)
	f.wantSame([]string{}, names)
	tables, err := f.Catalog.Tables(f.Context(), table.Database, []string{table.Name})
	f.Must(err)
	f.wantSame([]catalog.Table{}, tables)

	_, err = f.Catalog.Table(f.Context(), table.Database, table.Name)
	f.WantError(err, catalog.ErrNotFound)
	f.WantError(f.Catalog.CreateTable(f.Context(), table), catalog.ErrNotFound)
	f.WantError(f.Alter(table), catalog.ErrNotFound)
	f.Must(f.Catalog.DropTable(f.Context(), table.Database, table.Name))
	f.wantNoPartitionsOfMissing(table)
}

func endedContextStopsEveryCall(f *Fixture) {
	table, absent := f.Create(f.NewTable("dt")), f.NewTable()
	stored := NewPartition(table, "1")
	f.Add(table, stored)
	ctx, cancel := context.WithCancel(f.Context())
	cancel()

	c, database := f.Catalog, f.Database
	for _, err := range []error{
		errorOf(c.Databases(ctx)),
		c.EnsureDatabase(ctx, database),
		errorOf(c.TableNames(ctx, database)),
		errorOf(c.Table(ctx, database, table.Name)),
		errorOf(c.Tables(ctx, database, []string{table.Name})),
		c.CreateTable(ctx, absent),
		c.AlterTable(ctx, table.Name, absent, catalog.Condition{}),
		c.DropTable(ctx, database, table.Name),
		errorOf(c.PartitionNames(ctx, database, table.Name)),
		errorOf(c.Partitions(ctx, database, table.Name, []string{"dt=1"})),
		c.AddPartitions(ctx, database, table.Name, []catalog.Partition{NewPartition(table, "2")}),
		c.AlterPartitions(ctx, database, table.Name, []catalog.Partition{stored}),
		c.DropPartitions(ctx, database, table.Name, []string{"dt=1"}),
	} {
		f.WantError(err, context.Canceled)
	}
	f.wantMissing(absent.Name)
	f.wantPartitions(table, stored)
}

func errorOf[T any](_ T, err error) error { return err }
