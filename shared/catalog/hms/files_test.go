//go:build integration

package hms

import (
	"strings"
	"testing"

	"hivescout/localstack/stack"
	"hivescout/shared/catalog"
	"hivescout/shared/catalog/catalogtest"
)

func TestDropsAndRenamesLeaveFilesAlone(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, m realMetastore) {
		shared := catalogtest.NewFixture(t, m.Subject)
		for _, tableType := range []string{catalog.External, catalog.Managed} {
			t.Run(tableType, func(t *testing.T) {
				f := shared.For(t)
				table := f.NewTable("dt")
				table.Type, table.Parameters = tableType, map[string]string{"external.table.purge": "true", "auto.purge": "true"}
				first, second := catalogtest.NewPartition(table, "1"), catalogtest.NewPartition(table, "2")
				files := []string{first.Storage.Location + "/a.csv", second.Storage.Location + "/a.csv"}
				for _, file := range files {
					m.upload(t, file)
				}
				table = f.Create(table)
				f.Add(table, first, second)

				f.Must(f.Catalog.DropPartitions(t.Context(), f.Database, table.Name, []string{"dt=1"}))
				if tableType == catalog.External {
					oldName := table.Name
					table.Name += "_renamed"
					f.Must(f.Catalog.AlterTable(t.Context(), oldName, table, catalog.Condition{}))
				}
				f.Must(f.Catalog.DropTable(t.Context(), f.Database, table.Name))
				for _, file := range files {
					m.wantObject(t, file)
				}
			})
		}
	})
}

func TestNoSizesAreGathered(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, m realMetastore) {
		shared := catalogtest.NewFixture(t, m.Subject)

		t.Run("for a table", func(t *testing.T) {
			f := shared.For(t)
			table := f.NewTable()
			m.upload(t, table.Storage.Location+"/a.csv")
			table = f.Create(table)
			wantSize(t, table.Parameters, "")

			f.Must(f.Alter(table))
			wantSize(t, f.Get(table.Name).Parameters, "")

			oldName := table.Name
			table.Name, table.Parameters = oldName+"_renamed", nil
			f.Must(f.Catalog.AlterTable(t.Context(), oldName, table, catalog.Condition{}))
			wantSize(t, f.Get(table.Name).Parameters, "")
		})

		for name, marked := range map[string]bool{"for partitions of our table": true, "for partitions of another's table": false} {
			t.Run(name, func(t *testing.T) {
				f := shared.For(t)
				table := f.Create(f.NewTable("dt"))
				if !marked {
					delete(table.Parameters, skipStatistics)
					f.Must(f.Alter(table))
				}
				want := unknownSize
				if marked && strings.HasPrefix(m.version, "4.") {
					want = ""
				}
				partition := catalogtest.NewPartition(table, "1")
				m.upload(t, partition.Storage.Location+"/a.csv")
				f.Add(table, partition)
				wantSize(t, f.StoredPartitions(table)[0].Parameters, want)

				f.Must(f.Catalog.AlterPartitions(t.Context(), f.Database, table.Name, []catalog.Partition{partition}))
				oldName := table.Name
				table.Name += "_renamed"
				f.Must(f.Catalog.AlterTable(t.Context(), oldName, table, catalog.Condition{}))
				wantSize(t, f.StoredPartitions(table)[0].Parameters, "")
			})
		}
	})
}

func wantSize(t *testing.T, parameters map[string]string, want string) {
	t.Helper()
	if parameters["totalSize"] != want || parameters["numFiles"] != want || parameters["numRows"] != "" {
		t.Errorf("got parameters %v, want sizes %q", parameters, want)
	}
}

func TestLocationsThatTheMetastoreCannotUse(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, m realMetastore) {
		shared := catalogtest.NewFixture(t, m.Subject)
		partitioned := shared.Create(shared.NewTable("dt"))
		m.upload(t, m.Root+"/file")
		for name, test := range map[string]struct {
			location string
			want     error
			mentions []string
		}{
			"access denied":  {"s3a://" + stack.ForbiddenBucket + "/x", catalog.ErrStorage, []string{"denies it access", "DataAccessPolicy"}},
			"missing bucket": {m.Root + "-missing/x", catalog.ErrStorage, []string{"no such bucket"}},
			"unknown scheme": {"unknown://lake/x", catalog.ErrStorage, []string{"no file system", "hadoop-aws"}},
			"a file":         {m.Root + "/file", catalog.ErrRefused, []string{"name of the folder"}},
			"below a file":   {m.Root + "/file/x", catalog.ErrRefused, []string{"name of the folder"}},
			"no path":        {"s3a:relative", catalog.ErrRefused, nil},
		} {
			t.Run(name, func(t *testing.T) {
				f := shared.For(t)
				table, partition := f.NewTable(), catalogtest.NewPartition(partitioned, "1")
				table.Storage.Location, partition.Storage.Location = test.location, test.location
				wantError(t, f.Catalog.CreateTable(t.Context(), table), test.want, append(test.mentions, table.Name, m.uri)...)

				batch := []catalog.Partition{catalogtest.NewPartition(partitioned, "0"), partition}
				wantError(t, f.Catalog.AddPartitions(t.Context(), f.Database, partitioned.Name, batch), test.want, test.mentions...)
				wantCount(t, "partitions", len(f.StoredPartitions(partitioned)), 0)
			})
		}
	})
}
