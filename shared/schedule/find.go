package schedule

import (
	"context"
	"errors"
	"slices"

	"hivescout/shared/catalog"
	"hivescout/shared/config"
	"hivescout/shared/jobs"
	"hivescout/shared/memo"
	"hivescout/shared/observe"
	"hivescout/shared/record"
	"hivescout/shared/state"
)

const (
	findID = findKind + "/tables"
	// tablesPerCall is also how many known tables each run reads again, in case one has gained discover.partitions.
	tablesPerCall = 300
)

// findWork is the work of the job that finds the tables to sync. Its JSON form is stored.
type findWork struct {
	// After is the last DB.TABLE that was read again.
	After string `json:"after,omitempty"`
}

// runFind lists names, which is cheap, and reads only the new tables and a slice of the others.
// The metastore cannot be asked for a property with a dot in its name.
func (s Service) runFind(ctx context.Context, job jobs.Job, outOfTime func() bool) jobs.Result {
	start := s.Now()
	f := finder{Service: s, after: jobs.WorkOf[findWork](job).After, rereads: tablesPerCall, listed: map[memo.Key]bool{}}
	finished, err := f.run(ctx, outOfTime)
	if err != nil {
		return jobs.Result{Err: err}
	}
	return jobs.Result{Settle: func(job *jobs.Job) jobs.Verdict {
		if finished {
			job.Due = start.Add(s.Settings.SyncInterval - tickSlack)
		}
		job.SetWork(findWork{After: f.after})
		return jobs.Save
	}}
}

type finder struct {
	Service
	known     *memo.Memo
	listed    map[memo.Key]bool
	scheduled map[string]bool
	after     string
	rereads   int
}

func (f *finder) run(ctx context.Context, outOfTime func() bool) (finished bool, err error) {
	if err := f.scheduleEnrolled(ctx); err != nil {
		return false, err
	}
	databases, err := f.syncDatabases(ctx)
	if err != nil {
		return false, err
	}
	if f.known, err = memo.Load(ctx, f.State, findID); err != nil {
		return false, err
	}
	for _, database := range databases {
		names, err := f.namesToRead(ctx, database)
		if err != nil {
			return false, err
		}
		for batch := range slices.Chunk(names, tablesPerCall) {
			if outOfTime() {
				return false, f.known.Save(ctx)
			}
			if err := f.read(ctx, database, batch); err != nil {
				return false, err
			}
		}
	}
	if f.rereads > 0 {
		f.after = ""
	}
	for key := range f.known.Notes {
		if !f.listed[key] {
			delete(f.known.Notes, key)
		}
	}
	return true, f.known.Save(ctx)
}

// scheduleEnrolled makes up for a runner that died between creating a table and its job.
func (f *finder) scheduleEnrolled(ctx context.Context) error {
	all, err := f.board().All(ctx)
	if err != nil {
		return err
	}
	f.scheduled = make(map[string]bool, len(all))
	for _, job := range all {
		f.scheduled[job.ID] = true
	}
	entries, err := f.State.Tables(ctx, "")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := (TableName{entry.Database, entry.Name}); !f.scheduled[syncID(name)] {
			if err := f.scheduleOwn(ctx, name, entry.Source); err != nil {
				return err
			}
			f.scheduled[syncID(name)] = true
		}
	}
	return nil
}

func (s Service) syncDatabases(ctx context.Context) ([]string, error) {
	if slices.Contains(s.Settings.SyncDatabases, config.AllDatabases) {
		return s.Catalog.Databases(ctx)
	}
	return slices.Sorted(slices.Values(s.Settings.SyncDatabases)), nil
}

func (f *finder) namesToRead(ctx context.Context, database string) ([]string, error) {
	names, err := f.Catalog.TableNames(ctx, database)
	return slices.DeleteFunc(names, func(name string) bool {
		table := TableName{database, record.BaseName(name)}
		full := database + "." + name
		f.listed[memo.KeyOf(full)] = true
		if f.scheduled[syncID(table)] {
			return true
		}
		if _, known := f.known.Notes[memo.KeyOf(full)]; !known {
			return false
		}
		if f.rereads == 0 || full <= f.after {
			return true
		}
		f.rereads, f.after = f.rereads-1, full
		return false
	}), err
}

func (f *finder) read(ctx context.Context, database string, names []string) error {
	err := f.eachScheduled(ctx, database, names, func(name TableName, family record.Family) error {
		if family.Mark.Source != "" {
			return f.scheduleOwn(ctx, name, family.Mark.Source)
		}
		if err := f.noteLocation(ctx, *family.Table); err != nil {
			return err
		}
		return f.board().Ensure(ctx, syncID(name), f.Now(), syncWork{Database: name.Database, Table: name.Name})
	})
	if err == nil {
		for _, name := range names {
			f.known.Notes[memo.KeyOf(database+"."+name)] = memo.Note{}
		}
	}
	return err
}

// eachScheduled reads tables, and calls do for those that the schedule covers.
func (s Service) eachScheduled(ctx context.Context, database string, names []string, do func(TableName, record.Family) error) error {
	for batch := range slices.Chunk(names, tablesPerCall) {
		tables, err := s.Catalog.Tables(ctx, database, batch)
		if err != nil {
			return err
		}
		for _, table := range tables {
			family := record.Foreign(table)
			if mark, _ := record.MarkOf(table); mark.Installation == s.Settings.Installation {
				family.Mark = mark
			}
			if table.Type != catalog.View && s.isScheduled(family) {
				if err := do(nameOf(family), family); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// noteLocation lets an event find the table, in whichever database it is.
func (s Service) noteLocation(ctx context.Context, table catalog.Table) error {
	document, err := s.State.Document(ctx, observe.LocationShelf, catalog.BareLocation(table.Storage.Location))
	if name := table.Database + "." + table.Name; err == nil && document.Body != name && document.ID != "" {
		document.Body = name
		_, err = s.State.SaveDocument(ctx, document)
	}
	if errors.Is(err, state.ErrStale) {
		return nil
	}
	return err
}
