//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"hivescout/localstack/stack"
	"hivescout/shared/catalog"
)

// unwatchedFolder is in a bucket that sends no events, with a database of its own.
func unwatchedFolder(t *testing.T, bucket string) folder {
	t.Helper()
	must(local.S3().CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket}))(t)
	return (&deployment{bucket: bucket, database: uniqueName("crawl")}).newFolder(t, "lake")
}

func (f folder) crawlArguments(metastore string, more ...string) []string {
	return append([]string{"crawl", f.uri(""), "--metastore", metastore, "--database", f.database}, more...)
}

// crawl returns, for each table, the action and the number of partitions added, as "create +2".
func (f folder) crawl(metastore string, more ...string) map[string]string {
	f.t.Helper()
	stdout, _ := runCLI(f.t, 0, f.crawlArguments(metastore, append(more, "--output", "json")...)...)
	var report struct {
		Tables []struct {
			Name   string
			Change struct {
				Action string
				Added  int `json:"partitions_added"`
			}
		}
	}
	check(f.t, json.Unmarshal([]byte(stdout), &report))
	changes := map[string]string{}
	for _, table := range report.Tables {
		changes[table.Name] = fmt.Sprintf("%s +%d", table.Change.Action, table.Change.Added)
	}
	return changes
}

type storedTable struct {
	Table      catalog.Table
	Partitions []catalog.Partition
}

// snapshot has all that the metastore holds in a database, with the times of the last changes.
func snapshot(t *testing.T, metastore catalog.Catalog, database string) map[string]storedTable {
	t.Helper()
	stored := map[string]storedTable{}
	for _, table := range must(metastore.Tables(t.Context(), database, must(metastore.TableNames(t.Context(), database))(t)))(t) {
		var partitions []catalog.Partition
		if len(table.PartitionKeys) > 0 {
			names := must(metastore.PartitionNames(t.Context(), database, table.Name))(t)
			partitions = must(metastore.Partitions(t.Context(), database, table.Name, names))(t)
			slices.SortFunc(partitions, func(a, b catalog.Partition) int { return slices.Compare(a.Values, b.Values) })
		}
		stored[table.Name] = storedTable{table, partitions}
	}
	return stored
}

// outline gives each table's columns, and then those of each partition.
func outline(stored map[string]storedTable) map[string][]string {
	describe := func(columns []catalog.Column) string {
		var parts []string
		for _, column := range columns {
			parts = append(parts, column.Name+" "+column.Type)
		}
		return strings.Join(parts, ", ")
	}
	outlines := map[string][]string{}
	for name, s := range stored {
		outlines[name] = []string{describe(s.Table.Storage.Columns)}
		for _, partition := range s.Partitions {
			outlines[name] = append(outlines[name], strings.Join(partition.Values, "/")+": "+describe(partition.Storage.Columns))
		}
	}
	return outlines
}

func (f folder) bucketKeys() []string {
	f.t.Helper()
	var keys []string
	for _, listed := range must(local.S3().ListObjectsV2(f.t.Context(), &s3.ListObjectsV2Input{Bucket: &f.bucket}))(f.t).Contents {
		keys = append(keys, *listed.Key)
	}
	return keys
}

func TestCrawlMakesTablesOnceOnEveryMetastore(t *testing.T) {
	t.Parallel()
	for version, onNewField := range map[string]string{"2.3.10": "rebuild", "3.1.3": "alter", "4.0.1": "alter"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			uri, metastore := metastoreURI(t, version), connectMetastore(t, version)
			f := unwatchedFolder(t, uniqueName("crawl"))
			f.uploadParquet("orders/dt=1/a.parquet", "id:bigint", `[{"id": 1}]`)
			f.uploadParquet("orders/dt=2/a.parquet", "id:bigint", `[{"id": 2}]`)
			f.upload("cities/a.csv", "id,city\n1,\"Lyon, FR\"\n")
			f.upload("clicks/dt=1/a.json", `{"id":1,"geo":{"zip":"x"}}`)
			created := map[string]string{"cities": "create +0", "clicks": "create +1", "orders": "create +2"}
			unchanged := map[string]string{"cities": "none +0", "clicks": "none +0", "orders": "none +0"}

			keys := f.bucketKeys()
			check(t, differ(created, f.crawl(uri, "--dry-run")))
			check(t, differ(keys, f.bucketKeys()))
			if slices.Contains(must(metastore.Databases(t.Context()))(t), f.database) {
				t.Fatal("the dry run created the database")
			}

			check(t, differ(created, f.crawl(uri)))
			first := snapshot(t, metastore, f.database)
			want := map[string][]string{
				"cities":      {"id bigint, city string"},
				"cities__raw": {"id string, city string"},
				"clicks":      {"id bigint, geo struct<zip:string>", "1: id bigint, geo struct<zip:string>"},
				"orders":      {"id bigint", "1: id bigint", "2: id bigint"},
			}
			check(t, differ(want, outline(first)))
			check(t, differ(unchanged, f.crawl(uri)))
			check(t, differ(first, snapshot(t, metastore, f.database)))

			f.upload("clicks/dt=2/a.json", `{"id":2,"geo":{"zip":"y","lat":1.5}}`)
			f.crawl(uri, "--dry-run")
			check(t, differ(first, snapshot(t, metastore, f.database)))
			check(t, differ(map[string]string{"cities": "none +0", "clicks": onNewField + " +1", "orders": "none +0"}, f.crawl(uri)))
			const grown = "id bigint, geo struct<zip:string,lat:double>"
			want["clicks"] = []string{grown, "1: " + grown, "2: " + grown}
			check(t, differ(want, outline(snapshot(t, metastore, f.database))))
			check(t, differ(unchanged, f.crawl(uri)))

			if version == stack.MainMetastore {
				f.folderAt(t, f.key("orders"), "orders").expectTable("id bigint, dt varchar", row{1, "1"}, row{2, "2"})
				f.folderAt(t, f.key("cities"), "cities").expectTable("id bigint, city varchar", row{1, "Lyon, FR"})
				f.folderAt(t, f.key("clicks"), "clicks").expectRows("SELECT id, geo.zip, geo.lat FROM $table ORDER BY id", row{1, "x", nil}, row{2, "y", 1.5})
			}
		})
	}
}

func TestCrawlSaysThatTheMetastoreCannotReachTheBucket(t *testing.T) {
	t.Parallel()
	for _, version := range stack.MetastoreVersions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			f := unwatchedFolder(t, stack.ForbiddenBucket)
			f.upload("orders/a.csv", "id,name\n1,ant\n")
			_, stderr := runCLI(t, 1, f.crawlArguments(metastoreURI(t, version))...)
			if !containsAll(stderr, "the metastore cannot reach S3", f.uri("orders")) {
				t.Errorf("the message does not name the cause and the folder:\n%s", stderr)
			}
			check(t, differ(nil, snapshot(t, connectMetastore(t, version), f.database)))
		})
	}
}

func TestCrawlGivesUpOnAnUnreachableMetastoreWithoutWaitingForATimeout(t *testing.T) {
	t.Parallel()
	proxy := newMetastoreProxy(t)
	f := unwatchedFolder(t, uniqueName("crawl"))
	f.upload("orders/a.csv", "id,name\n1,ant\n")
	_, stderr := runCLI(t, 1, f.crawlArguments(proxy.uri)...)
	if !strings.Contains(stderr, proxy.uri) || regexp.MustCompile(`deadline|timeout|timed out`).MatchString(stderr) {
		t.Errorf("want a message that names %s, and no timeout:\n%s", proxy.uri, stderr)
	}
}
