package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"hivescout/shared/layout"
	"hivescout/shared/observe"
	"hivescout/shared/state"
	"hivescout/shared/store"
)

// CrawlOptions are what a crawl does beyond an upload.
type CrawlOptions struct {
	// Rebuild makes each of our tables anew from its files.
	Rebuild bool
	// Progress, if set, hears of files as they are listed and as they are dealt with. It is called from many goroutines.
	Progress func(listed, done int)
}

// Crawl lists a prefix once and settles every table under it. The outcomes are sorted by source.
// The error is that of the listing; a table that was listed to its end is settled all the same.
func (p *Pipeline) Crawl(ctx context.Context, l layout.Layout, options CrawlOptions) ([]Outcome, error) {
	if options.Progress == nil {
		options.Progress = func(int, int) {}
	}
	c := &crawler{run: p.newRun(), layout: l, options: options}
	c.workers.SetLimit(parallelTables)
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	err := c.list(ctx)
	_ = c.workers.Wait() // Failures are in the outcomes.
	slices.SortStableFunc(c.outcomes, func(a, b Outcome) int { return strings.Compare(a.Source, b.Source) })
	return c.outcomes, err
}

type crawler struct {
	*run
	layout  layout.Layout
	options CrawlOptions
	reports map[string]state.Report
	// open has the tables whose root the listing is still inside.
	open    []*openTable
	workers errgroup.Group

	mutex    sync.Mutex
	outcomes []Outcome
}

type openTable struct {
	target  layout.Target
	listing *observe.Listing
	// earlier is the outcome so far of a table too large to plan at once.
	earlier *Outcome
}

// prepare also enrolls our tables that the register lacks, as it lacks all when it lives only in this process.
func (c *crawler) prepare(ctx context.Context) error {
	own, err := c.observer.OwnTables(ctx, c.layout.Database)
	if err != nil {
		return err
	}
	entries, err := c.State.Tables(ctx, "")
	if err != nil {
		return err
	}
	enrolled := make(map[string]bool, len(entries))
	for _, entry := range entries {
		enrolled[entry.Source] = true
	}
	for mark := range own {
		if !enrolled[mark.Source] && !c.DryRun {
			if _, err := c.State.Enroll(ctx, state.Table{Source: mark.Source, Database: mark.Database, Name: mark.Name}, math.MaxInt32); err != nil {
				return err
			}
		}
		enrolled[mark.Source] = true
	}
	c.room.Store(int64(c.Settings.MaxTables - len(enrolled)))

	reports, err := c.State.Reports(ctx, c.layout.SourceBase+c.layout.Prefix)
	c.reports = make(map[string]state.Report, len(reports))
	for _, report := range reports {
		c.reports[report.Source] = report
	}
	return err
}

func (c *crawler) list(ctx context.Context) error {
	sorter := observe.NewSorter(c.layout, c.Store)
	for entry, err := range c.Store.List(ctx, store.Query{Bucket: c.layout.Bucket, Prefix: c.layout.Prefix}) {
		if err != nil {
			return fmt.Errorf("list %s: %w", c.layout.SourceBase+c.layout.Prefix, err)
		}
		seen, matters := sorter.Sort(entry)
		if !matters {
			continue
		}
		c.closeTables(ctx, func(t *openTable) bool { return !strings.HasPrefix(entry.Key, t.target.Root) })
		table := c.tableFor(seen.Folder.Target)
		if table.listing.EndsBefore(seen, observe.MaxListed) {
			// The next part must meet the table that this one makes, so the listing waits.
			table.earlier = new(c.settlePart(ctx, table, c.begin(table)))
			table.listing = &observe.Listing{}
		}
		table.listing.Add(seen)
	}
	c.closeTables(ctx, func(*openTable) bool { return true })
	return nil
}

func (c *crawler) tableFor(target layout.Target) *openTable {
	for _, table := range slices.Backward(c.open) {
		if table.target.Source == target.Source {
			return table
		}
	}
	c.open = append(c.open, &openTable{target: target, listing: &observe.Listing{}})
	return c.open[len(c.open)-1]
}

func (c *crawler) closeTables(ctx context.Context, isListed func(*openTable) bool) {
	c.open = slices.DeleteFunc(c.open, func(table *openTable) bool {
		if !isListed(table) {
			return false
		}
		table.listing.Complete = table.earlier == nil
		session := c.begin(table)
		c.workers.Go(func() error {
			outcome := c.settlePart(ctx, table, session)
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.outcomes = append(c.outcomes, outcome)
			return nil
		})
		return true
	})
}

func (c *crawler) begin(table *openTable) *observe.Session {
	source := table.target.Source
	c.options.Progress(len(table.listing.Files), 0)
	return c.observer.Begin(observe.Request{
		Layout: c.layout, Target: table.target, Listing: table.listing, Rebuild: c.options.Rebuild && table.earlier == nil,
		// Files with findings are read whatever the budget, so that a crawl confirms or clears them.
		Keys: keysOf(c.layout, source, c.reports[source].Ledger.Findings),
	})
}

func (c *crawler) settlePart(ctx context.Context, table *openTable, session *observe.Session) Outcome {
	var waiting atomic.Int64
	waiting.Store(int64(len(table.listing.Files)))
	session.OnRead = func() {
		if waiting.Add(-1) >= 0 {
			c.options.Progress(0, 1)
		}
	}
	report := c.reports[table.target.Source]
	report.Source = table.target.Source
	outcome := c.settle(ctx, session, report)
	c.options.Progress(0, int(max(waiting.Load(), 0)))
	if table.earlier != nil {
		outcome.follow(*table.earlier)
	}
	return outcome
}
