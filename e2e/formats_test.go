//go:build integration

package e2e

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"time"

	"hivescout/shared/catalog"
)

var moment = time.Date(2024, time.March, 9, 10, 30, 15, 123e6, time.UTC)

func TestParquetPrimitivesReadBack(t *testing.T) {
	t.Parallel()
	f := lake.newFolder(t, "primitives")
	f.uploadParquet("a.parquet",
		"id:int,flag:boolean,tiny:tinyint,small:smallint,big:bigint,single:float,wide:double,"+
			"price:decimal(9,2),huge:decimal(38,10),label:string,raw:binary,born:date,seen:timestamp",
		`[{"id": 1, "flag": true, "tiny": -128, "small": 32767, "big": 9007199254740993, "single": 1.5, "wide": -2.25e100,
		   "price": "1234567.89", "huge": "1234567890123456789012345678.0123456789", "label": "héllo, 世界", "raw": "AAH/",
		   "born": "1969-12-31", "seen": "2024-03-09T10:30:15.123Z"},
		  {"id": 2}]`)
	f.expectTable("id integer, flag boolean, tiny tinyint, small smallint, big bigint, single real, wide double, "+
		"price decimal(9,2), huge decimal(38,10), label varchar, raw varbinary, born date, seen timestamp(3)",
		row{1, true, -128, 32767, 9007199254740993, 1.5, -2.25e100,
			"1234567.89", "1234567890123456789012345678.0123456789", "héllo, 世界", []byte{0, 1, 255}, day(1969, time.December, 31), moment},
		row{2, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil})
	if got := f.definition().Type; got != catalog.External {
		t.Errorf("the table is a %s", got)
	}
}

func TestParquetNestedTypesReadBack(t *testing.T) {
	t.Parallel()
	f := lake.newFolder(t, "nested")
	f.uploadParquet("a.parquet",
		"id:int,tags:array<string>,grid:array<array<int>>,counts:map<string,bigint>,byCode:map<int,array<string>>,"+
			"owner:struct<fullName:string,home:struct<zip:string>>,lines:array<struct<sku:string,extras:map<string,struct<n:int>>>>",
		`[{"id": 1, "tags": ["a", null], "grid": [[1, 2], [], null], "counts": {"Up": 1, "down": null}, "byCode": {"7": ["x"]},
		   "owner": {"fullName": "Ann", "home": {"zip": "01234"}}, "lines": [{"sku": "k", "extras": {"gift": {"n": 2}}}]},
		  {"id": 2, "tags": [], "counts": {}, "owner": {}}]`)
	f.expectRows("SELECT id, tags, grid, counts, bycode, owner.fullname, owner.home.zip, lines[1].sku, lines[1].extras['gift'].n FROM $table ORDER BY id",
		row{1, []any{"a", nil}, []any{[]any{1, 2}, []any{}, nil}, object{"Up": 1, "down": nil}, object{"7": []any{"x"}}, "Ann", "01234", "k", 2},
		row{2, []any{}, nil, object{}, nil, nil, nil, nil, nil})
}

func TestCSVHeaderIsNoRow(t *testing.T) {
	t.Parallel()
	f := lake.newFolder(t, "header")
	f.upload("a.csv", "id,name\n1,ant\n2,bee")
	f.expectTable("id bigint, name varchar", row{1, "ant"}, row{2, "bee"})
	f.expectTableNames(f.table)
	f.expectFindings(nil)
}

func TestCSVKeepsLeadingZeros(t *testing.T) {
	t.Parallel()
	f := lake.newFolder(t, "zeros")
	f.upload("a.csv", "zip,n\n01234,0\n75001,5")
	f.expectTable("zip varchar, n bigint", row{"01234", 0}, row{"75001", 5})
}

func TestPlainCSVIsTyped(t *testing.T) {
	t.Parallel()
	f := lake.newFolder(t, "plain")
	f.upload("a.csv", "id,ratio,ok,born,seen,serial,path\n"+
		`1,2.5,true,2024-02-29,2024-03-09 10:30:15.123,12345678901234567890123,C:\dir\new`+"\n"+
		"2,,,,,,é\n")
	f.expectTable("id bigint, ratio double, ok boolean, born date, seen timestamp(3), serial decimal(38,0), path varchar",
		row{1, 2.5, true, day(2024, time.February, 29), moment, "12345678901234567890123", `C:\dir\new`},
		row{2, nil, nil, nil, nil, nil, "é"})
}

func TestQuotedCSVGetsATypedView(t *testing.T) {
	t.Parallel()
	f := lake.newFolder(t, "quoted")
	f.upload("dt=1/a.csv", "id,city,amt,ok,born,seen,path\n"+
		`1,"Lyon, FR",2.5,true,2024-02-29,2024-03-09T10:30:15.123,C:\dir\new`+"\n"+
		`"2","the ""Big"" one",,,,,x`+"\n")
	f.expectTable("id bigint, city varchar, amt double, ok boolean, born date, seen timestamp(3), path varchar, dt varchar",
		row{1, "Lyon, FR", 2.5, true, day(2024, time.February, 29), moment, `C:\dir\new`, "1"},
		row{2, `the "Big" one`, nil, nil, nil, nil, "x", "1"})
	f.expectTableNames(f.table, f.raw().table)
	if got := f.definition().Type; got != catalog.View {
		t.Errorf("the table's name belongs to a %s", got)
	}
}

func TestGzippedCSVReadsBesidePlain(t *testing.T) {
	t.Parallel()
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	must(io.WriteString(writer, "id,name\n1,ant\n2,bee\n"))(t)
	check(t, writer.Close())

	f := lake.newFolder(t, "gzip")
	f.upload("a.csv.gz", packed.String())
	f.expectTable("id bigint, name varchar", row{1, "ant"}, row{2, "bee"})
	f.upload("b.csv", "id,name\n3,cat\n")
	f.deliver("b.csv")
	f.expectTable("id bigint, name varchar", row{1, "ant"}, row{2, "bee"}, row{3, "cat"})
	f.expectFindings(nil)
}

func TestAwkwardCSVHeadersBecomeUsableNames(t *testing.T) {
	t.Parallel()
	const header = "Order ID,Unit Price ($),select,,Name,name,Größe,a.b:c,dt\n"
	for style, line := range map[string]string{"plain": "1,2.5,3,4,ant,bee,5,6,7\n", "quoted": `1,2.5,3,4,"ant",bee,5,6,7` + "\n"} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			f := lake.newFolder(t, "awkward")
			f.upload("dt=x/a.csv", header+line)
			f.expectTable("order_id bigint, unit_price double, select bigint, col4 bigint, name varchar, name_2 varchar, größe bigint, a_b_c bigint, dt_2 bigint, dt varchar",
				row{1, 2.5, 3, 4, "ant", "bee", 5, 6, 7, "x"})
		})
	}
}

func TestJSONLinesReadBack(t *testing.T) {
	t.Parallel()
	f := lake.newFolder(t, "json")
	f.upload("a.json",
		`{"userId":1,"Score":2.5,"ok":true,"note":"a \"b\"\né","geo":{"zipCode":"01234","at":{"Lat":1.5}},"tags":["x",null],`+
			`"lines":[{"SKU":"k","n":9007199254740993}],"headers":{"Content-Type":"text/csv","in/out":"y"}}`+"\n"+
			`{"userId":2,"Score":3,"geo":null,"tags":[],"headers":{"x-id":"7"}}`+"\n")
	f.expectRows("SELECT userid, score, ok, note, geo.zipcode, geo.at.lat, tags, lines[1].sku, lines[1].n, headers, typeof(headers) FROM $table ORDER BY 1",
		row{1, 2.5, true, "a \"b\"\né", "01234", 1.5, []any{"x", nil}, "k", 9007199254740993, object{"Content-Type": "text/csv", "in/out": "y"}, "map(varchar, varchar)"},
		row{2, 3.0, nil, nil, nil, nil, []any{}, nil, nil, object{"x-id": "7"}, "map(varchar, varchar)"})
}
