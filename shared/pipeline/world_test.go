package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"hivescout/shared/catalog"
	catalogmemory "hivescout/shared/catalog/memory"
	"hivescout/shared/config"
	"hivescout/shared/event"
	"hivescout/shared/layout"
	"hivescout/shared/pipeline"
	"hivescout/shared/record"
	"hivescout/shared/state"
	statememory "hivescout/shared/state/memory"
	storememory "hivescout/shared/store/memory"
)

const (
	bucket   = "lake"
	database = "hivescout"
)

// world is the real pipeline over the fakes. Tests reach the metastore directly, and the pipeline through a spy.
type world struct {
	*testing.T
	store     *storememory.Store
	metastore catalog.Catalog
	state     state.State
	spy       *spy
	settings  config.Settings
	rules     config.Config
}

func newWorld(t *testing.T, options ...catalogmemory.Option) *world {
	t.Helper()
	w := &world{T: t, store: storememory.New(), metastore: catalogmemory.New(options...), state: statememory.New(), spy: &spy{}}
	var err error
	w.settings, err = config.ReadSettings(func(string) string { return "" })
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) configure(text string) {
	w.Helper()
	var err error
	w.rules, err = config.Parse(config.FileName, []byte(text))
	w.must(err)
}

func (w *world) pipeline() *pipeline.Pipeline {
	return &pipeline.Pipeline{
		Store: w.store, Catalog: spiedCatalog{w.metastore, w.spy}, State: spiedState{w.state, w.spy}, Settings: w.settings, Patience: time.Minute,
	}
}

func (w *world) layout() layout.Layout { return layout.ForBucket(bucket, "", w.settings, w.rules) }

func (w *world) put(key, content string) { w.store.Put(bucket, key, []byte(content)) }

func (w *world) discover(changes ...event.Change) pipeline.Discovery {
	return w.pipeline().Discover(w.Context(), []layout.Layout{w.layout()}, changes)
}

func (w *world) deliver(changes ...event.Change) {
	w.Helper()
	for _, err := range w.discover(changes...).Errors {
		w.must(err)
	}
}

func created(key string) event.Change { return event.Change{Bucket: bucket, Key: key} }

func (w *world) upload(key, content string) {
	w.Helper()
	w.put(key, content)
	w.deliver(created(key))
}

func (w *world) remove(key string) {
	w.Helper()
	w.store.Delete(bucket, key)
	w.deliver(event.Change{Bucket: bucket, Key: key, Removed: true})
}

func (w *world) crawl() []pipeline.Outcome {
	w.Helper()
	return w.crawlWith(w.pipeline(), w.layout(), pipeline.CrawlOptions{})
}

func (w *world) crawlWith(p *pipeline.Pipeline, l layout.Layout, options pipeline.CrawlOptions) []pipeline.Outcome {
	w.Helper()
	outcomes, err := p.Crawl(w.Context(), l, options)
	w.must(err)
	for _, outcome := range outcomes {
		w.must(outcome.Err)
	}
	return outcomes
}

func (w *world) table(name string) catalog.Table {
	w.Helper()
	table, err := w.metastore.Table(w.Context(), database, name)
	w.must(err)
	return table
}

// edit changes a table as a person would.
func (w *world) edit(name string, change func(*catalog.Table)) {
	w.Helper()
	table := w.table(name)
	change(&table)
	w.must(w.metastore.AlterTable(w.Context(), name, table, catalog.Condition{}))
}

func (w *world) partitionNames(name string) []string {
	w.Helper()
	names, err := w.metastore.PartitionNames(w.Context(), database, name)
	w.must(err)
	slices.Sort(names)
	return names
}

func (w *world) partition(table, name string) catalog.Partition {
	w.Helper()
	partitions, err := w.metastore.Partitions(w.Context(), database, table, []string{name})
	w.must(err)
	if len(partitions) != 1 {
		w.Fatalf("%s has no partition %s", table, name)
	}
	return partitions[0]
}

func spell(columns []catalog.Column) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column.Name + " " + column.Type
	}
	return strings.Join(parts, ", ")
}

// tables spells each table as "name(columns) partitions", with a ! if it is marked as having a problem.
func (w *world) tables() []string {
	w.Helper()
	names, err := w.metastore.TableNames(w.Context(), database)
	w.must(err)
	for i, name := range names {
		table := w.table(name)
		names[i] = strings.TrimSpace(fmt.Sprintf("%s(%s) %s", name, spell(table.Storage.Columns), strings.Join(w.partitionNames(name), " ")))
		if table.Parameters[record.ProblemProperty] != "" {
			names[i] += " !"
		}
	}
	return names
}

func (w *world) wantTables(want ...string) {
	w.Helper()
	w.equal("tables", w.tables(), want)
}

// wantFindings compares the stored findings, as "code key".
func (w *world) wantFindings(want ...string) {
	w.Helper()
	reports, err := w.state.Reports(w.Context(), "")
	w.must(err)
	var got []string
	for _, report := range reports {
		for _, f := range report.Ledger.Findings {
			got = append(got, string(f.Code)+" "+strings.TrimPrefix(f.Object, "s3://lake/"))
		}
	}
	slices.Sort(got)
	w.equal("findings", slices.Compact(got), want)
}

// spy counts calls, and lets a test step in before and after each.
type spy struct {
	mutex  sync.Mutex
	calls  []string
	before func(call string) error
	after  func(call string) error
}

func (s *spy) around(call string, do func() error) error {
	s.mutex.Lock()
	s.calls = append(s.calls, call)
	before, after := s.before, s.after
	s.mutex.Unlock()
	if before != nil {
		if err := before(call); err != nil {
			return err
		}
	}
	if err := do(); err != nil || after == nil {
		return err
	}
	return after(call)
}

// take returns the calls since the last take.
func (s *spy) take() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	calls := s.calls
	s.calls = nil
	return calls
}

// once runs do before the first such call.
func (s *spy) once(call string, do func()) {
	s.before = func(made string) error {
		if made == call {
			s.before = nil
			do()
		}
		return nil
	}
}

var reads = []string{"Tables", "TableNames", "Partitions", "PartitionNames"}

func writes(calls []string) []string {
	return slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return slices.Contains(reads, call) })
}

type spiedCatalog struct {
	catalog.Catalog
	spy *spy
}

func (c spiedCatalog) TableNames(ctx context.Context, db string) (names []string, err error) {
	err = c.spy.around("TableNames", func() error { names, err = c.Catalog.TableNames(ctx, db); return err })
	return names, err
}

func (c spiedCatalog) Tables(ctx context.Context, db string, names []string) (tables []catalog.Table, err error) {
	err = c.spy.around("Tables", func() error { tables, err = c.Catalog.Tables(ctx, db, names); return err })
	return tables, err
}

func (c spiedCatalog) PartitionNames(ctx context.Context, db, table string) (names []string, err error) {
	err = c.spy.around("PartitionNames", func() error { names, err = c.Catalog.PartitionNames(ctx, db, table); return err })
	return names, err
}

func (c spiedCatalog) Partitions(ctx context.Context, db, table string, names []string) (found []catalog.Partition, err error) {
	err = c.spy.around("Partitions", func() error { found, err = c.Catalog.Partitions(ctx, db, table, names); return err })
	return found, err
}

func (c spiedCatalog) EnsureDatabase(ctx context.Context, name string) error {
	return c.spy.around("EnsureDatabase", func() error { return c.Catalog.EnsureDatabase(ctx, name) })
}

func (c spiedCatalog) CreateTable(ctx context.Context, table catalog.Table) error {
	return c.spy.around("CreateTable", func() error { return c.Catalog.CreateTable(ctx, table) })
}

func (c spiedCatalog) AlterTable(ctx context.Context, name string, table catalog.Table, when catalog.Condition) error {
	return c.spy.around("AlterTable", func() error { return c.Catalog.AlterTable(ctx, name, table, when) })
}

func (c spiedCatalog) DropTable(ctx context.Context, db, name string) error {
	return c.spy.around("DropTable", func() error { return c.Catalog.DropTable(ctx, db, name) })
}

func (c spiedCatalog) AddPartitions(ctx context.Context, db, table string, partitions []catalog.Partition) error {
	return c.spy.around("AddPartitions", func() error { return c.Catalog.AddPartitions(ctx, db, table, partitions) })
}

func (c spiedCatalog) AlterPartitions(ctx context.Context, db, table string, partitions []catalog.Partition) error {
	return c.spy.around("AlterPartitions", func() error { return c.Catalog.AlterPartitions(ctx, db, table, partitions) })
}

func (c spiedCatalog) DropPartitions(ctx context.Context, db, table string, names []string) error {
	return c.spy.around("DropPartitions", func() error { return c.Catalog.DropPartitions(ctx, db, table, names) })
}

type spiedState struct {
	state.State
	spy *spy
}

func (s spiedState) Acquire(ctx context.Context, lease state.Lease, now time.Time) error {
	return s.spy.around("Acquire", func() error { return s.State.Acquire(ctx, lease, now) })
}

func (s spiedState) Enroll(ctx context.Context, table state.Table, limit int) (stored state.Table, err error) {
	err = s.spy.around("Enroll", func() error { stored, err = s.State.Enroll(ctx, table, limit); return err })
	return stored, err
}

func (s spiedState) SaveReport(ctx context.Context, report state.Report) error {
	return s.spy.around("SaveReport", func() error { return s.State.SaveReport(ctx, report) })
}
