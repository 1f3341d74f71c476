package pipeline_test

import (
	"strings"
	"testing"

	"hivescout/shared/catalog"
	catalogmemory "hivescout/shared/catalog/memory"
	"hivescout/shared/pipeline"
	"hivescout/shared/record"
)

func TestANewColumnReachesOnlyThePartitionsThatHoldIt(t *testing.T) {
	w := newWorld(t)
	for _, key := range []string{"t/d=1/a.json", "t/d=2/a.json"} {
		w.upload(key, `{"id":1}`)
	}
	w.upload("t/d=3/a.json", `{"Age":2,"id":1}`)
	w.upload("t/d=2/b.json", `{"Age":2}`)
	w.wantTables("t(id bigint, age bigint) d=1 d=2 d=3")
	w.equal("d=1", spell(w.partition("t", "d=1").Storage.Columns), "id bigint")
	w.equal("d=2", spell(w.partition("t", "d=2").Storage.Columns), "id bigint, age bigint")
	if spark := w.table("t").Parameters["spark.sql.sources.schema"]; !strings.Contains(spark, `"name":"Age"`) {
		t.Errorf("Spark's schema lacks the key in its own case: %s", spark)
	}
}

func TestAWiderTypeReachesEveryPartition(t *testing.T) {
	for name, test := range map[string]struct {
		old, next, want string
		options         []catalogmemory.Option
	}{
		"by an alter":                     {old: `{"v":1}`, next: `{"v":1.5}`, want: "v double"},
		"by a rebuild":                    {old: `{"v":true}`, next: `{"v":"x"}`, want: "v string"},
		"inside a struct":                 {old: `{"v":{"a":1}}`, next: `{"v":{"b":1}}`, want: "v struct<a:bigint,b:bigint>"},
		"from a struct to a map":          {old: `{"v":{"a":1}}`, next: `{"v":{"b-c":1}}`, want: "v map<string,bigint>"},
		"where conditions have no effect": {old: `{"v":1}`, next: `{"v":1.5}`, want: "v double", options: []catalogmemory.Option{catalogmemory.IgnoreConditions()}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, test.options...)
			w.upload("t/d=1/a.json", test.old)
			w.upload("t/d=2/a.json", test.next)
			w.wantTables("t(" + test.want + ") d=1 d=2")
			w.equal("old partition", spell(w.partition("t", "d=1").Storage.Columns), test.want)
			w.spy.take()
			w.crawl()
			w.equal("writes afterwards", writes(w.spy.take()), []string{})
		})
	}
}

func TestWhatAPersonChangedStays(t *testing.T) {
	w := newWorld(t)
	w.upload("t/d=1/a.csv", "id,price,ok\n1,2,true\n")
	w.edit("t", func(table *catalog.Table) {
		table.Owner, table.Parameters["team"], table.Storage.SerDe.Parameters["serialization.null.format"] = "ada", "finance", "NA"
		table.Storage.Columns[0].Comment, table.Storage.Columns[1].Type = "the key", "decimal(12,2)"
	})
	elsewhere := w.partition("t", "d=1")
	elsewhere.Values, elsewhere.Storage.Location = []string{"old"}, "s3a://archive/t"
	w.must(w.metastore.AddPartitions(t.Context(), database, "t", []catalog.Partition{elsewhere}))
	check := func(name string) {
		t.Helper()
		table := w.table(name)
		w.equal("edits", []string{table.Owner, table.Parameters["team"], table.Storage.Columns[0].Comment}, []string{"ada", "finance", "the key"})
		w.equal("location", w.partition(name, "d=old").Storage.Location, "s3a://archive/t")
	}

	w.upload("t/d=2/a.csv", "id,price,ok,n\n1,2.5,true,1\n")
	w.wantTables("t(id bigint, price decimal(12,2), ok boolean, n bigint) d=1 d=2 d=old")
	check("t")

	w.upload("t/d=2/b.csv", "id,price,ok\n1,2.5,maybe\n")
	w.wantTables("t(id bigint, price decimal(12,2), ok string, n bigint) d=1 d=2 d=old")
	w.equal("null format", w.table("t").Storage.SerDe.Parameters["serialization.null.format"], "NA")
	check("t")

	w.upload("t/d=2/c.csv", "id,price,ok\n1,2.5,\"a,b\"\n")
	w.upload("t/d=2/d.csv", "id,price,ok,n,m\n1,2.5,x,1,2\n")
	w.crawlWith(w.pipeline(), w.layout(), pipeline.CrawlOptions{Rebuild: true})
	w.wantTables("t(id bigint, price decimal(12,2), ok string, n bigint, m bigint, d string)",
		"t__raw(id string, price string, ok string, n string, m string) d=1 d=2 d=old")
	check("t__raw")
	w.wantFindings()

	w.upload("t/d=2/e.csv", "id,price,ok\n1,free,x\n")
	w.wantFindings("type-override t/")
}

func TestAColumnThatAPersonDroppedStaysDropped(t *testing.T) {
	w := newWorld(t)
	w.upload("t/a.json", `{"id":1,"secret":"x"}`)
	w.edit("t", func(table *catalog.Table) { table.Storage.Columns = table.Storage.Columns[:1] })
	w.upload("t/b.json", `{"id":1,"secret":"x","n":2}`)
	w.wantTables("t(id bigint, n bigint)")
	if spark := w.table("t").Parameters["spark.sql.sources.schema"]; strings.Contains(spark, "secret") {
		t.Errorf("Spark still sees the column: %s", spark)
	}
}

func TestARuleSetsTypesAndPropertiesAndTakesThemBack(t *testing.T) {
	w := newWorld(t)
	w.configure(`tables: [{path: t, columns: {ID: string}, properties: {team: a, tier: gold}}]`)
	w.upload("t/a.csv", pets)
	w.wantTables("t(id string, name string)")
	w.edit("t", func(table *catalog.Table) { table.Parameters["tier"] = "mine" })
	w.configure(`tables: [{path: t, properties: {tier: gold}}]`)
	w.crawl()
	w.wantTables("t(id bigint, name string)")
	w.equal("properties", []string{w.table("t").Parameters["team"], w.table("t").Parameters["tier"]}, []string{"", "mine"})
}

func TestAConflictWithholdsANewPartitionUntilItIsCured(t *testing.T) {
	for name, content := range map[string]string{"conflict": swapped, "broken-file": broken, "needs-copy": "id,name\n1,\"a\nb\"\n"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.upload("t/d=1/a.csv", pets)
			w.upload("t/d=2/bad", content)
			w.upload("t/d=2/good.csv", pets)
			w.upload("t/d=3/a.csv", pets)
			w.wantTables("t(id bigint, name string) d=1 d=3 !")
			w.wantFindings(name + " t/d=2/bad")
			if problem := w.table("t").Parameters[record.ProblemProperty]; !strings.Contains(problem, "t/d=2/bad") {
				t.Errorf("the problem does not name the file: %s", problem)
			}
			w.remove("t/d=2/bad")
			w.wantTables("t(id bigint, name string) d=1 d=2 d=3")
			w.wantFindings()
		})
	}
}

func TestAConflictNeverTakesALiveTableDown(t *testing.T) {
	w := newWorld(t)
	w.upload("t/a.json", `{"id":1,"v":1}`)
	w.upload("t/b.json", `{"id":2,"v":{"x":1}}`)
	w.upload("t/c.json", `{"id":2,"v":{"x":1}}`)
	w.crawl()
	w.wantTables("t(id bigint, v bigint) !")
	w.wantFindings("conflict t/b.json", "conflict t/c.json")

	w.remove("t/a.json")
	w.wantTables("t(id bigint, v struct<x:bigint>)")
	w.wantFindings()
}

func TestUnlikeFilesInOneFolderGetNoTableUntilOneGoes(t *testing.T) {
	for _, removed := range []string{"t/customers.csv", "t/orders.csv"} {
		w := newWorld(t)
		w.put("t/customers.csv", pets)
		w.upload("t/orders.csv", "sku,qty\nk,2\n")
		w.wantTables()
		w.wantFindings("conflict t/orders.csv")
		w.remove(removed)
		w.equal("number of tables", len(w.tables()), 1)
		w.wantFindings()
	}
}

func TestMostFilesDecideANewTable(t *testing.T) {
	w := newWorld(t)
	w.put("p/d=1/a.csv", swapped)
	w.put("p/d=2/a.csv", pets)
	w.put("p/d=3/a.csv", pets)
	w.put("p/e=1/a.csv", pets)
	w.put("u/a.json", `{"id":1}`)
	w.put("u/b.parquet", parquet(t, "id:int"))
	w.put("u/c.parquet", parquet(t, "id:bigint"))
	w.put("v/a.orc", "ORC\x00\x01ORC\x03")
	w.put("v/b.orc", "ORC\x00\x01ORC\x03")
	w.put("v/manifest.json", `{"id":1}`)
	w.crawl()
	w.wantTables("p(id bigint, name string) d=2 d=3 !", "u(id bigint) !")
	w.wantFindings("conflict p/d=1/a.csv", "conflict u/a.json", "stray-file p/e=1/a.csv", "unsupported-format v/a.orc", "unsupported-format v/b.orc")
}

func TestAnOverwriteThatLeavesNoOldFileRebuilds(t *testing.T) {
	w := newWorld(t)
	w.upload("t/a.csv", pets)
	w.upload("t/a.csv", "name,id,amt\nbee,2,5\n")
	w.wantTables("t(name string, id bigint, amt bigint)")

	w.upload("t/a.csv", "a,b\n\"x,y\",1\n")
	w.wantTables("t(a string, b bigint)", "t__raw(a string, b string)")
	w.upload("t/a.csv", pets)
	w.wantTables("t(id bigint, name string)")

	w.upload("t/a.csv", broken)
	w.wantTables("t(id bigint, name string) !")
}

func TestAViewShowsItsTablesProblem(t *testing.T) {
	w := newWorld(t)
	w.upload("t/a.csv", "id,name\n1,\"a,b\"\n")
	w.upload("t/b.csv", swapped)
	w.wantTables("t(id bigint, name string) !", "t__raw(id string, name string) !")
	w.remove("t/b.csv")
	w.wantTables("t(id bigint, name string)", "t__raw(id string, name string)")
}

func TestARebuildNarrowsTypesAgain(t *testing.T) {
	w := newWorld(t)
	w.upload("t/a.csv", pets)
	w.upload("t/b.csv", "id,name,typo\nA17,ant,x\n")
	w.remove("t/b.csv")
	w.crawl()
	w.wantTables("t(id string, name string, typo string)")
	w.crawlWith(w.pipeline(), w.layout(), pipeline.CrawlOptions{Rebuild: true})
	w.wantTables("t(id bigint, name string)")
}
