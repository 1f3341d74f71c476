//go:build integration

package e2e

import (
	"fmt"
	"testing"

	"hivescout/shared/catalog"
)

// createInTrino makes the folder's table as its owner would, with typed keys.
func (f folder) createInTrino(discoverPartitions bool) {
	f.t.Helper()
	f.execute(fmt.Sprintf(`CREATE TABLE $table (id bigint, name varchar, hour integer, place varchar) WITH (
		external_location = 's3a://%s/%s', format = 'TEXTFILE', textfile_field_separator = ',', partitioned_by = ARRAY['hour', 'place'],
		extra_properties = MAP(ARRAY['discover.partitions'], ARRAY['%t']))`, f.bucket, f.prefix, discoverPartitions))
}

func (d *deployment) testOtherPeoplesTables(t *testing.T, database string) {
	// The same stack and bucket, with tables in a database that is not the stack's own.
	theirs := *d
	theirs.database = database
	root := theirs.newFolder(t, "theirs")
	asking, silent, archive := root.subfolder("asking"), root.subfolder("silent"), root.subfolder("_archive")
	metastore := root.metastore()
	d.withoutEvents(t, func() {
		asking.upload("hour=01/place=x/a.csv", "1,zero\n")
		asking.upload("hour=10/place=x/a.csv", "2,plain\n")
		asking.upload("hour=11/place=10%3A30 a%2Fb/a.csv", "3,escaped\n")
		asking.upload("Hour=12/PLACE=Lyon/a.csv", "4,mixed\n")
		asking.upload("hour=__HIVE_DEFAULT_PARTITION__/place=__HIVE_DEFAULT_PARTITION__/a.csv", "5,default\n")
		archive.upload("a.csv", "6,elsewhere\n")
		asking.upload("backup/a.csv", "98,stray\n")
		asking.upload("hour=noon/place=x/a.csv", "99,unparsable\n")
		silent.upload("hour=1/place=x/a.csv", "1,ant\n")

		root.execute(fmt.Sprintf("CREATE SCHEMA %s WITH (location = 's3a://%s/_warehouse')", database, d.bucket))
		asking.createInTrino(true)
		silent.createInTrino(false)
		elsewhere := catalog.Partition{Values: []string{"13", "far"}, Storage: asking.definition().Storage}
		elsewhere.Storage.Location = "s3a://" + d.bucket + "/" + archive.prefix
		check(t, metastore.AddPartitions(t.Context(), database, asking.table, []catalog.Partition{elsewhere}))
	})
	definition := asking.definition()

	root.makeDue(findJob)
	check(t, differ([]string{findJob, asking.syncJob()}, root.runDueJobs()))
	asking.expectTable("id bigint, name varchar, hour integer, place varchar",
		row{1, "zero", 1, "x"}, row{2, "plain", 10, "x"}, row{3, "escaped", 11, "10:30 a/b"},
		row{4, "mixed", 12, "Lyon"}, row{5, "default", nil, nil}, row{6, "elsewhere", 13, "far"})
	asking.expectRows(`SELECT "$partition", "$path" FROM $table WHERE hour = 1`,
		row{"hour=1/place=x", "s3a://" + d.bucket + "/" + asking.key("hour=01/place=x/a.csv")})
	asking.expectLastSync(syncCounts{Added: 5, Partitions: 6})
	strays := []shownFinding{{"stray-folder", asking.uri("backup") + "/"}, {"stray-folder", asking.uri("hour=noon") + "/"}}
	check(t, differ(strays, asking.status().Findings))
	check(t, differ(definition, asking.definition()))
	silent.expectPartitions()

	t.Log("a second run changes nothing, on schedule or by hand")
	before := snapshot(t, metastore, database)
	asking.runJob(asking.syncJob())
	asking.expectLastSync(syncCounts{Partitions: 6})
	check(t, differ(strays, asking.status().Findings))
	runCLI(t, 0, "sync", asking.qualifiedName(), "--stack", d.name)
	asking.expectLastSync(syncCounts{Partitions: 6})
	check(t, differ(before, snapshot(t, metastore, database)))

	t.Log("events reach the table, and their folder gets no second one")
	asking.delete("hour=01/place=x/a.csv")
	asking.upload("hour=02/place=x/a.csv", "7,new\n")
	asking.expectDrainedQueue()
	check(t, differ([]string{asking.syncJob()}, root.runDueJobs()))
	asking.expectRows("SELECT hour FROM "+asking.partitionsTable()+" WHERE hour < 10", row{2})
	root.runJob(d.crawlJob())
	// The plain folder within it is another location, and so proposes a table of its own.
	d.folderAt(t, asking.prefix, asking.table).expectTableNames(asking.table + "_backup")

	t.Log("the job goes with the table")
	asking.execute("DROP TABLE $table")
	asking.runJob(asking.syncJob())
	check(t, differ(false, asking.job(asking.syncJob()).Exists()))
}
