package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hivescout/shared/catalog"
	catalogmemory "hivescout/shared/catalog/memory"
	"hivescout/shared/event"
	"hivescout/shared/layout"
	"hivescout/shared/state"
)

var errOutage = errors.New("connection reset")

func TestAnUploadCutShortAtAnyCallIsCompletedByItsRetry(t *testing.T) {
	for name, upload := range map[string]struct{ key, content string }{
		"create":             {"u/d=1/a.csv", pets},
		"create a view":      {"u/d=1/a.csv", "id,ok\n1,\"a,b\"\n"},
		"append":             {"t/d=1/b.csv", "id,ok,n\n1,true,2\n"},
		"widen":              {"t/d=3/a.csv", "id,ok\n1.5,true\n"},
		"rebuild":            {"t/d=3/a.csv", "id,ok\n1,maybe\n"},
		"move to a view":     {"t/d=3/a.csv", "id,ok\n\"1\",true\n"},
		"withhold":           {"t/d=3/a.csv", swapped},
		"retire for Delta":   {"t/_delta_log/0.json", "{}"},
		"gain partition key": {"flat/d=1/a.csv", pets},
	} {
		prepare := func(t *testing.T) *world {
			w := newWorld(t)
			w.upload("flat/a.csv", pets)
			w.upload("t/d=1/a.csv", "id,ok\n1,true\n")
			w.upload("t/d=2/a.csv", "id,ok\n1,true\n")
			w.edit("t", func(table *catalog.Table) { table.Parameters["team"] = "finance" })
			w.put(upload.key, upload.content)
			w.spy.take()
			return w
		}
		t.Run(name, func(t *testing.T) {
			calm := prepare(t)
			calm.deliver(created(upload.key))
			calls := calm.spy.take()
			for cut := range 2 * len(calls) {
				w := prepare(t)
				fail := func(string) error {
					if len(w.spy.calls) > cut/2 {
						return errOutage
					}
					return nil
				}
				// Every call is cut twice: before it is made, and with only its reply lost.
				if w.spy.before = fail; cut%2 == 1 {
					w.spy.before, w.spy.after = nil, fail
				}
				if err := w.discover(created(upload.key)).Errors[0]; !errors.Is(err, errOutage) {
					t.Fatalf("cut %d of %v: error %v", cut, calls, err)
				}
				w.spy.before, w.spy.after = nil, nil
				w.deliver(created(upload.key))
				w.equal(fmt.Sprintf("after a cut at call %d of %v", cut/2, calls), w.details(), calm.details())
			}
		})
	}
}

// details adds to tables what a half-done change would leave wrong.
func (w *world) details() []string {
	details := w.tables()
	for _, line := range slices.Clone(details) {
		name, _, _ := strings.Cut(line, "(")
		details = append(details, "team "+w.table(name).Parameters["team"])
		for _, partition := range w.partitionNames(name) {
			details = append(details, partition+" "+spell(w.partition(name, partition).Storage.Columns))
		}
	}
	return details
}

func TestUploadsAtOnceGiveEachTableAndPartitionOnce(t *testing.T) {
	w := newWorld(t, catalogmemory.IgnoreConditions())
	var runners sync.WaitGroup
	for i := range 200 {
		runners.Go(func() {
			key := fmt.Sprintf("t%d/d=%d/%d.json", i%4, i%20, i)
			w.put(key, fmt.Sprintf(`{"id":1,"c%d":1}`, i%3))
			for range 2 {
				if err := w.discover(created(key)).Errors[0]; err != nil {
					t.Error(err)
				}
			}
		})
	}
	runners.Wait()
	w.equal("number of tables", len(w.tables()), 4)
	for i := range 4 {
		name := fmt.Sprintf("t%d", i)
		w.equal("columns of "+name, len(w.table(name).Storage.Columns), 4)
		w.equal("partitions of "+name, len(w.partitionNames(name)), 5)
		for _, partition := range w.partitionNames(name) {
			w.equal("columns of "+partition, len(w.partition(name, partition).Storage.Columns), 4)
		}
	}
}

func TestAnEditBetweenPlanAndLeaseIsKept(t *testing.T) {
	for name, content := range map[string]string{"alter": "id,name,n\n1,ant,2\n", "rebuild": "id,name\n1,\"a,b\"\n"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, catalogmemory.IgnoreConditions())
			w.upload("t/a.csv", pets)
			w.spy.once("Acquire", func() { w.edit("t", func(table *catalog.Table) { table.Storage.Columns[0].Comment = "mine" }) })
			w.upload("t/b.csv", content)
			w.equal("comment", w.table("t").Storage.Columns[0].Comment, "mine")
		})
	}
}

func TestASurveyThatIsOvertakenDoesNotRebuild(t *testing.T) {
	w := newWorld(t)
	w.spy.once("Acquire", func() { w.upload("bill/year=2024/a.csv", pets) })
	w.upload("bill/manifest.json", `{"v":1}`)
	w.wantTables("bill(id bigint, name string) year=2024")
}

func TestAMarkerThatArrivesDuringCreationLeavesNoTable(t *testing.T) {
	w := newWorld(t)
	w.spy.once("Acquire", func() { w.upload("t/_delta_log/0.json", "{}") })
	w.upload("t/data/a.csv", pets)
	w.wantTables()

	var marker sync.WaitGroup
	w.spy.once("CreateTable", func() {
		waiting := make(chan struct{})
		w.spy.once("Acquire", func() { close(waiting) })
		w.put("u/_delta_log/0.json", "{}")
		marker.Go(func() {
			if err := w.discover(created("u/_delta_log/0.json")).Errors[0]; err != nil {
				t.Error(err)
			}
		})
		<-waiting
	})
	w.upload("u/data/a.csv", pets)
	marker.Wait()
	w.wantTables()
}

func TestABusyLeaseFailsOnlyItsOwnTable(t *testing.T) {
	w := newWorld(t)
	w.must(w.state.Acquire(t.Context(), state.Lease{Name: "hivescout.t", Token: "x", Holder: "another", Expires: time.Now().Add(time.Hour)}, time.Now()))
	w.put("t/a.csv", pets)
	w.put("u/a.csv", pets)
	impatient := w.pipeline()
	impatient.Patience = 0
	errs := impatient.Discover(t.Context(), []layout.Layout{w.layout()}, []event.Change{created("t/a.csv"), created("u/a.csv")}).Errors
	if _, busy := errors.AsType[*state.HeldError](errs[0]); !busy || errs[1] != nil {
		t.Errorf("errors = %v", errs)
	}
	w.wantTables("u(id bigint, name string)")
}

func TestAnUploadGetsItsTurnDuringALongRebuild(t *testing.T) {
	w := newWorld(t)
	for i := range 700 {
		w.put(fmt.Sprintf("t/d=%d/a.json", i), `{"v":true}`)
	}
	w.crawl()
	acquired := 0
	w.spy.before = func(call string) error {
		if call == "Acquire" {
			if acquired++; acquired == 3 {
				w.upload("t/d=late/a.json", `{"v":true}`)
			}
		}
		return nil
	}
	w.upload("t/d=new/a.json", `{"v":"x"}`)
	w.equal("columns", spell(w.partition("t", "d=late").Storage.Columns), "v string")
	w.equal("partitions", len(w.partitionNames("t")), 702)
}
