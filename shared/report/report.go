// Package report presents the outcomes of a run: as JSON, as a table for people, or as DDL.
package report

import (
	"slices"

	"hivescout/shared/catalog"
	"hivescout/shared/finding"
	"hivescout/shared/pipeline"
	"hivescout/shared/plan"
	"hivescout/shared/schema"
)

// Served says how engines get at a table's files.
type Served string

// The ways to be served.
const (
	InPlace Served = "in-place"
	View    Served = "view"
	None    Served = "none"
)

// Report is the output of infer and crawl. Users parse its JSON, so fields are only ever added.
type Report struct {
	Tables   []Table           `json:"tables"`
	Findings []finding.Finding `json:"findings"`
	// Errors are outages and missing rights, after which the run should be repeated.
	Errors []string `json:"errors,omitempty"`
	DryRun bool     `json:"dry_run,omitempty"`
}

// Table is one source of data files.
type Table struct {
	Database string        `json:"database"`
	Name     string        `json:"name"`
	Location string        `json:"location"`
	Format   schema.Format `json:"format"`
	Served   Served        `json:"served"`
	// Columns leaves out the partition keys, and for a view has the view's types.
	Columns       []Column `json:"columns"`
	PartitionKeys []Column `json:"partition_keys"`
	Partitions    int      `json:"partitions"`
	// Change is nil for infer, which has no metastore to change.
	Change *Change `json:"change,omitempty"`
	// DDL makes the table in Hive or Spark. It is set only on request.
	DDL string `json:"ddl,omitempty"`
}

// Column is a column or a partition key.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// Change is what a run wrote, or what a dry run would.
type Change struct {
	Action          plan.Action `json:"action"`
	PartitionsAdded int         `json:"partitions_added"`
}

// Options choose the parts of a report.
type Options struct{ Changes, DDL bool }

// New gathers outcomes. Findings are grouped within each table.
func New(outcomes []pipeline.Outcome, options Options) Report {
	r := Report{Tables: []Table{}, Findings: []finding.Finding{}}
	seen := map[finding.Finding]bool{}
	for _, o := range outcomes {
		if o.Err != nil {
			r.Errors = append(r.Errors, o.Err.Error())
			continue
		}
		for _, f := range finding.Group(o.Findings) {
			if !seen[f] {
				seen[f], r.Findings = true, append(r.Findings, f)
			}
		}
		if o.Plan.Format != "" || o.Done.Action == plan.Drop {
			r.Tables = append(r.Tables, newTable(o, options))
		}
	}
	return r
}

func newTable(o pipeline.Outcome, options Options) Table {
	t := Table{Database: o.Database, Name: o.Name, Location: o.Location, Format: o.Plan.Format, Served: None, Columns: []Column{}, PartitionKeys: []Column{}}
	if options.Changes {
		t.Change = &Change{Action: o.Done.Action, PartitionsAdded: o.Done.Added}
	}
	table := o.Plan.Table
	if table == nil {
		return t
	}
	t.Served, t.Location, t.Partitions = InPlace, table.Storage.Location, o.Plan.Partitions
	t.Columns, t.PartitionKeys = columns(table.Storage.Columns), columns(table.PartitionKeys)
	if view := o.Plan.View; view != nil {
		t.Served = View
		t.Columns = slices.DeleteFunc(columns(view.Storage.Columns), func(c Column) bool {
			return slices.ContainsFunc(t.PartitionKeys, func(key Column) bool { return key.Name == c.Name })
		})
	}
	if options.DDL {
		t.DDL = ddl(o.Plan)
	}
	return t
}

func columns(from []catalog.Column) []Column {
	to := make([]Column, len(from))
	for i, c := range from {
		to[i] = Column{Name: c.Name, Type: c.Type, Comment: c.Comment}
	}
	return to
}

// HasErrorFinding reports whether some data is missing from a table or reads wrong.
func (r Report) HasErrorFinding() bool { return len(finding.Errors(r.Findings)) > 0 }
