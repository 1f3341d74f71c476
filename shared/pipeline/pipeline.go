// Package pipeline runs observe, plan and apply for each table that a batch of events or a crawl touches.
// The functions and the CLI both call it.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"hivescout/shared/apply"
	"hivescout/shared/catalog"
	"hivescout/shared/config"
	"hivescout/shared/finding"
	"hivescout/shared/lease"
	"hivescout/shared/observe"
	"hivescout/shared/plan"
	"hivescout/shared/state"
	"hivescout/shared/store"
)

const (
	parallelTables = 8
	// Each round after the first means that another runner made progress, so this is only a guard against a bug.
	maxRounds = 20
)

// Pipeline is safe for concurrent use. Only Index is optional.
type Pipeline struct {
	Store    store.Store
	Catalog  catalog.Catalog
	State    state.State
	Settings config.Settings
	// Holder names this runner in its leases, and Patience is how long it waits for one.
	Holder   string
	Patience time.Duration
	// DryRun plans without writing to the metastore or the state.
	DryRun bool
	Now    func() time.Time
	// Index saves a long-lived process from reading a database's tables again for each new one.
	Index *observe.Index
}

// Applier returns the writer that the pipeline uses.
func (p *Pipeline) Applier() apply.Applier {
	return apply.Applier{
		Catalog: p.Catalog, Register: p.State, MaxTables: p.Settings.MaxTables,
		Leases: lease.Keeper{Leases: p.State, Holder: p.Holder, Patience: p.Patience, Now: p.Now},
	}
}

// Outcome is what became of one source.
type Outcome struct {
	Source string
	// Root is the key prefix of its files.
	Root string
	// Database and Name are what users query, or would if the source were served.
	Database, Name string
	Location       string
	// Foreign is someone else's table at that location.
	Foreign *catalog.Table
	// Files counts those that a crawl listed.
	Files int
	Plan  plan.Plan
	// Done is what was written, or in a dry run what would be.
	Done     apply.Done
	Findings []finding.Finding
	// Err is an outage or a missing right. The work can be repeated.
	Err error
}

// follow makes the outcome that of both parts of a large table.
func (o *Outcome) follow(earlier Outcome) {
	if o.Plan.Table == nil {
		o.Plan.Table, o.Plan.View, o.Plan.Format = earlier.Plan.Table, earlier.Plan.View, earlier.Plan.Format
	}
	if earlier.Done.Action != plan.Keep && o.Done.Action != plan.Drop {
		o.Done.Action = earlier.Done.Action
	}
	o.Done.Added = slices.Concat(earlier.Done.Added, o.Done.Added)
	o.Files += earlier.Files
	o.Plan.Partitions += earlier.Plan.Partitions
	o.Plan.Add = slices.Concat(earlier.Plan.Add, o.Plan.Add)
	o.Findings = slices.Concat(earlier.Findings, o.Findings)
	o.Err = cmp.Or(earlier.Err, o.Err)
}

// run is one call of the pipeline.
type run struct {
	*Pipeline
	observer *observe.Observer
	applier  apply.Applier
	// room counts down the cap on tables in a dry run, which enrolls none.
	room atomic.Int64
}

func (p *Pipeline) newRun() *run {
	sources := observe.Sources{
		Store: p.Store, Catalog: p.Catalog, Register: p.State, Documents: p.State, Index: cmp.Or(p.Index, &observe.Index{}), Settings: p.Settings, Now: p.Now,
	}
	return &run{Pipeline: p, observer: observe.New(sources), applier: p.Applier()}
}

// settle brings one table in line with its files, and records the findings.
func (r *run) settle(ctx context.Context, session *observe.Session, report state.Report) (outcome Outcome) {
	s := settlement{run: r, session: session, outcome: Outcome{Source: session.Target.Source, Root: session.Target.Root, Done: apply.Done{Action: plan.Keep}}}
	defer func() {
		if cause := recover(); cause != nil {
			outcome = s.outcome
			outcome.Err = fmt.Errorf("%s: panic: %v\n%s", outcome.Source, cause, debug.Stack())
		}
	}()
	err := s.convergeAndReport(ctx, report)
	if err == nil && !r.DryRun && s.observation.Reach == plan.Witnessed && slices.ContainsFunc(s.outcome.Findings, isConflict) {
		// The removal of the table's last old file may have overtaken the finding, and so had nothing to cure.
		if report, err = r.State.Report(ctx, report.Source); err == nil {
			err = s.convergeAndReport(ctx, report)
		}
	}
	if err != nil {
		s.outcome.Err = fmt.Errorf("%s: %w", s.outcome.Source, err)
	}
	return s.outcome
}

// settlement is the rounds that one table takes.
type settlement struct {
	*run
	session     *observe.Session
	observation plan.Observation
	outcome     Outcome
	// What earlier rounds learned.
	alterRefused            bool
	refused                 *finding.Finding
	mustSurvey, buildsAside bool
}

func isConflict(f finding.Finding) bool { return f.Code == finding.Conflict }

func (s *settlement) convergeAndReport(ctx context.Context, report state.Report) error {
	if err := s.converge(ctx); err != nil || s.DryRun {
		return err
	}
	return s.saveFindings(ctx, report, s.observation.Scope(), s.outcome.Findings)
}

var errAgain = errors.New("the table needs another round")

func (s *settlement) converge(ctx context.Context) error {
	for range maxRounds {
		p, err := s.plan(ctx)
		if err != nil {
			return err
		}
		mark := s.observation.Family.Mark
		s.outcome.Database, s.outcome.Name, s.outcome.Location = mark.Database, mark.Name, s.session.Target.Location
		s.outcome.Plan, s.outcome.Findings, s.outcome.Foreign = p, p.Findings, s.observation.Foreign
		if s.DryRun {
			s.pretend(p)
			return nil
		}
		if err := s.apply(ctx, p); !errors.Is(err, errAgain) {
			return err
		}
	}
	return fmt.Errorf("the table changed under us %d times in a row", maxRounds)
}

func (s *settlement) plan(ctx context.Context) (plan.Plan, error) {
	o, err := s.session.Observe(ctx)
	if o.Enrolled && s.session.OnlyRemovals {
		o.Dropped = &time.Time{}
	}
	if err == nil && s.mustSurvey && o.Family.Table != nil && o.Marker == nil {
		err = s.session.Survey(ctx, &o)
	}
	for err == nil {
		o.AlterRefused, o.Refused = s.alterRefused, s.refused
		p := plan.Make(o, s.Settings)
		switch listing := s.session.Listing; {
		case p.NeedsMore:
			o, err = s.session.Widen(ctx, o)
		case p.Action == plan.Rebuild && listing != nil && listing.Complete:
			// A crawl's listing is older than its reading of the table, and may lack the files that the table was made for.
			s.session.Listing = nil
			err = s.session.Survey(ctx, &o)
		default:
			s.observation = o
			return p, nil
		}
	}
	return plan.Plan{}, err
}

func (s *settlement) pretend(p plan.Plan) {
	if p.Action == plan.Create && !s.observation.Enrolled && s.room.Add(-1) < 0 {
		s.refuse(s.capReached())
		return
	}
	s.outcome.Done = apply.Done{Action: p.Action, Added: p.AddedNames()}
}

// apply returns errAgain if what it learned calls for a new plan.
func (s *settlement) apply(ctx context.Context, p plan.Plan) error {
	done, err := s.applier.Apply(ctx, apply.Work{Plan: p, Family: s.observation.Family, BeforeCreate: s.checkMarker, OwnsAside: s.buildsAside})
	s.buildsAside = s.buildsAside || done.StartedAside
	s.outcome.Done.Added = append(s.outcome.Done.Added, done.Added...)
	s.outcome.Plan.Partitions -= len(done.Refused)
	s.outcome.Findings = append(s.outcome.Findings, done.Refused...)
	if done.Action != plan.Keep {
		s.outcome.Done.Action = done.Action
	}
	if done.Action == plan.Rebuild {
		s.session.Rebuild, s.alterRefused = false, false
	}
	s.session.Finish = s.session.Finish || p.RefreshAll
	elsewhere, isElsewhere := errors.AsType[*apply.EnrolledElsewhereError](err)
	switch {
	case err == nil && (p.Action == plan.Resume || p.Afresh):
		// A file that came after our listing was judged by the old table, which it may have fitted.
		s.session.Listing, s.mustSurvey = nil, true
		return errAgain
	case errors.Is(err, apply.ErrStale):
		return errAgain
	case errors.Is(err, catalog.ErrIncompatible) && !s.alterRefused:
		s.alterRefused = true
		return errAgain
	case errors.Is(err, catalog.ErrRefused) && s.observation.Family.Table != nil && s.refused == nil:
		s.refused = new(finding.New(finding.Refused, "%v", err))
		return errAgain
	case errors.Is(err, catalog.ErrRefused):
		s.refuse(finding.New(finding.Refused, "%v", err))
		return nil
	case isElsewhere:
		if _, err := s.applier.ForgetIfGone(ctx, s.Settings.Installation, elsewhere.Entry); err != nil {
			return err
		}
		return errAgain
	case errors.Is(err, state.ErrFull):
		return s.makeRoom(ctx)
	default:
		return err
	}
}

// checkMarker closes a race with a table format's first commit. The table is enrolled by now,
// so a marker that this look misses has an event that will find the table.
func (s *settlement) checkMarker(ctx context.Context) error {
	marker, err := s.session.CurrentMarker(ctx)
	if marker != nil {
		s.session.Marker = marker
		return errAgain
	}
	return err
}

func (s *settlement) makeRoom(ctx context.Context) error {
	room, err := s.applier.MakeRoom(ctx, s.Settings.Installation)
	if room {
		return errAgain
	}
	if err == nil {
		s.refuse(s.capReached())
	}
	return err
}

func (s *settlement) capReached() finding.Finding {
	return finding.New(finding.TableCap, "no table is created, as this installation has reached its cap of %d tables", s.Settings.MaxTables)
}

// refuse reports a plan that cannot be carried out, and the table as it stays.
func (s *settlement) refuse(why finding.Finding) {
	family := s.observation.Family
	s.outcome.Plan = plan.Plan{Action: plan.Keep, Format: s.outcome.Plan.Format, Table: family.Table, View: family.View}
	s.outcome.Findings = append(s.outcome.Findings, why.About(s.outcome.Source))
}
