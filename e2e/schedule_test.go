//go:build integration

package e2e

import (
	"testing"
	"time"
)

// The parts share a deployment, and take turns, since each turns its events off and ticks.
func TestTicks(t *testing.T) {
	t.Parallel()
	others := uniqueName("others")
	d := deployForTicks(t, map[string]string{"SyncDatabases": others})
	t.Run("the first makes tables of what was there before", d.testFirstTick)
	t.Run("add and drop what changed without events", d.testChangesWithoutEvents)
	t.Run("sync a table early after a delete event", d.testDeleteEvent)
	t.Run("expire by age, and keep the files", d.testExpiryByAge)
	t.Run("never bring back what has expired by value", d.testExpiryByValue)
	t.Run("leave a dropped table dropped until a new file arrives", d.testDroppedTable)
	t.Run("keep the zeros of our own keys", d.testOwnKeysKeepZeros)
	t.Run("sync other people's tables that ask for it", func(t *testing.T) { d.testOtherPeoplesTables(t, others) })
}

func TestTheRuleTicksByItself(t *testing.T) {
	t.Parallel()
	f := deployForTicks(t, map[string]string{"Schedule": "ENABLED"}).newFolder(t, "rule")
	f.withoutEvents(t, func() { f.uploadParts(1, 2) })
	// On a slow machine the first tick may have crawled already.
	if f.job(f.crawlJob()).Exists() {
		f.makeDue(f.crawlJob())
	}
	f.expectPartitions(partNames(1, 2)...)
	f.expectIDs(1, 2)
	f.expectLogLine(`"job ran"`, f.crawlJob())
}

func (d *deployment) testFirstTick(t *testing.T) {
	root := d.newFolder(t, "before")
	orders, cities := root.subfolder("orders"), root.subfolder("cities")
	d.withoutEvents(t, func() {
		orders.uploadParts(1, 2)
		cities.upload("a.csv", "id,city\n1,\"Lyon, FR\"\n")
	})
	root.expectNoTable()
	check(t, differ([]string{d.crawlJob(), findJob, cities.syncJob(), orders.syncJob()}, root.runDueJobs()))
	orders.expectTable("id bigint, part varchar", row{1, "p000001"}, row{2, "p000002"})
	cities.expectTable("id bigint, city varchar", row{1, "Lyon, FR"})
	root.expectFindings(nil)
	check(t, differ(nil, root.runDueJobs()))
}

func (d *deployment) testChangesWithoutEvents(t *testing.T) {
	f := d.newFolder(t, "silent")
	f.startTable()
	d.withoutEvents(t, func() {
		f.delete(partFile(0))
		f.uploadParts(1, 1)
		f.upload(partFile(2), `{"id":2,"name":"bee"}`)
		f.upload(partName(3)+"/_SUCCESS", "")
	})
	check(t, differ(nil, f.runDueJobs()))
	f.expectPartitions(partName(0))

	f.runJob(f.syncJob())
	f.expectRows("SELECT part FROM "+f.partitionsTable()+" ORDER BY 1", row{"p000001"}, row{"p000002"})
	f.expectTable("id bigint, name varchar, part varchar", row{1, nil, "p000001"}, row{2, "bee", "p000002"})
	f.expectLastSync(syncCounts{Added: 2, Dropped: 1, Partitions: 2})
}

func (d *deployment) testDeleteEvent(t *testing.T) {
	f := d.newFolder(t, "deleted")
	f.startTable()
	f.uploadParts(1, 1)
	f.expectDrainedQueue()
	check(t, differ(nil, f.runDueJobs()))

	f.delete(partFile(0))
	f.expectDrainedQueue()
	check(t, differ([]string{f.syncJob()}, f.runDueJobs()))
	f.expectRows("SELECT part FROM "+f.partitionsTable(), row{"p000001"})
	check(t, differ(nil, f.runDueJobs()))
}

func (d *deployment) testExpiryByAge(t *testing.T) {
	f := d.newFolder(t, "aged")
	f.startTable()
	f.setProperty("partition.retention.period", "1s")
	// S3 dates an object to the second.
	time.Sleep(2 * time.Second)
	f.runJob(f.syncJob())
	f.expectIDs()
	f.expectLastSync(syncCounts{Expired: 1})
	f.runJob(f.syncJob())
	f.expectLastSync(syncCounts{})
	f.expectFile(partFile(0), `{"id":0}`)

	t.Log("a longer period brings the partition back")
	f.setProperty("partition.retention.period", "1d")
	f.runJob(f.syncJob())
	f.expectIDs(0)
}

func (d *deployment) testExpiryByValue(t *testing.T) {
	const old, oldContent = "dt=2020-01-01/a.csv", "id,name\n1,ant\n"
	f, today := d.newFolder(t, "dated"), "dt="+time.Now().UTC().Format(time.DateOnly)
	f.upload(old, oldContent)
	f.upload(today+"/a.csv", "id,name\n2,bee\n")
	f.expectDrainedQueue()
	f.expectIDs(1, 2)
	f.setProperty("hivescout.retention.basis", "value")
	f.setProperty("partition.retention.period", "7d")

	for _, expired := range []int{1, 0, 0} {
		f.runJob(f.syncJob())
		f.expectLastSync(syncCounts{Expired: expired, Partitions: 1})
		f.expectIDs(2)
	}
	f.deliver(old)
	f.expectPartitions(today)
	f.runJob(d.crawlJob())
	f.expectPartitions(today)
	runCLI(t, 0, "crawl", f.uri(""), "--stack", d.name)
	f.expectPartitions(today)
	f.expectFile(old, oldContent)
}

func (d *deployment) testDroppedTable(t *testing.T) {
	f := d.newFolder(t, "dropped")
	f.startTable()
	f.execute("DROP TABLE $table")

	t.Log("the crawl comes before any sync has noticed, and again after one has")
	f.runJob(d.crawlJob())
	f.expectNoTable()
	f.runJob(f.syncJob())
	f.runJob(findJob)
	f.runJob(d.crawlJob())
	f.expectNoTable()
	check(t, differ(true, f.status().Dropped))

	f.uploadParts(1, 1)
	f.expectDrainedQueue()
	f.expectIDs(0, 1)
	check(t, differ([]string{f.syncJob()}, f.runDueJobs()))
	status := f.status()
	check(t, differ(false, status.Dropped))
	check(t, differ(nil, status.Findings))
}

func (d *deployment) testOwnKeysKeepZeros(t *testing.T) {
	f := d.newFolder(t, "zeros")
	f.upload("hour=10/a.csv", "id,name\n2,bee\n")
	f.expectDrainedQueue()
	d.withoutEvents(t, func() { f.upload("hour=01/a.csv", "id,name\n1,ant\n") })
	f.runJob(f.syncJob())
	f.expectTable("id bigint, name varchar, hour varchar", row{1, "ant", "01"}, row{2, "bee", "10"})
}
