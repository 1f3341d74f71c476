package apply

import (
	"context"
	"errors"
	"slices"

	"hivescout/shared/catalog"
	"hivescout/shared/finding"
	"hivescout/shared/plan"
	"hivescout/shared/recipe"
	"hivescout/shared/record"
)

// batchSize keeps a turn with the lease under a second or so.
const batchSize = 200

func (w *writer) applyPartitions(ctx context.Context, p plan.Plan) error {
	if len(p.Add) == 0 && len(p.Refresh) == 0 && !p.RefreshAll {
		return nil
	}
	if p.Action != plan.Keep || p.PutView {
		// From here on a change is someone else's.
		if err := w.rereadOwn(ctx); err != nil {
			return err
		}
	}
	table := *w.family.Table
	err := inBatches(ctx, w, p.Add, func(batch []plan.Partition) error { return w.add(ctx, table, newPartitions(table, batch)) })
	if err != nil {
		return err
	}
	refresh := slices.Clone(p.Refresh)
	if p.Action == plan.Alter {
		// Another runner may have added these meanwhile, with the old columns.
		for _, partition := range p.Add {
			refresh = append(refresh, partition.Name)
		}
	}
	if p.RefreshAll {
		if refresh, err = w.Catalog.PartitionNames(ctx, table.Database, table.Name); err != nil {
			return err
		}
	}
	if err := inBatches(ctx, w, refresh, func(names []string) error { return w.refresh(ctx, table, names) }); err != nil || !p.RefreshAll {
		return err
	}
	return w.clearStalePartitions(ctx)
}

// rereadOwn reads back a table that we have just written.
func (w *writer) rereadOwn(ctx context.Context) error {
	if err := w.reread(ctx); err != nil {
		return err
	}
	if w.family.Table == nil {
		return ErrStale
	}
	return nil
}

func inBatches[T any](ctx context.Context, w *writer, items []T, write func([]T) error) error {
	for start := 0; start < len(items); start += batchSize {
		if start > 0 {
			if err := w.giveWay(ctx); err != nil {
				return err
			}
		}
		if err := write(items[start:min(start+batchSize, len(items))]); err != nil {
			return err
		}
	}
	return nil
}

func newPartitions(table catalog.Table, folders []plan.Partition) []catalog.Partition {
	partitions := make([]catalog.Partition, len(folders))
	for i, folder := range folders {
		partitions[i] = catalog.Partition{Values: folder.Values, Storage: recipe.PartitionStorage(table.Storage, folder.Location)}
	}
	return partitions
}

// add halves a batch that the metastore refuses, so that one bad value holds up no other.
func (w *writer) add(ctx context.Context, table catalog.Table, partitions []catalog.Partition) error {
	err := w.held.Do(ctx, func(ctx context.Context) error {
		return w.Catalog.AddPartitions(ctx, table.Database, table.Name, partitions)
	})
	switch {
	case err == nil:
		w.done.Added += len(partitions)
		return nil
	case !errors.Is(err, catalog.ErrRefused):
		return err
	case len(partitions) == 1:
		w.done.Refused = append(w.done.Refused, finding.New(finding.Refused, "%v", err).About(partitions[0].Storage.Location))
		return nil
	}
	half := len(partitions) / 2
	if err := w.add(ctx, table, partitions[:half]); err != nil {
		return err
	}
	return w.add(ctx, table, partitions[half:])
}

// refresh gives partitions the table's columns.
func (w *writer) refresh(ctx context.Context, table catalog.Table, names []string) error {
	partitions, err := w.Catalog.Partitions(ctx, table.Database, table.Name, names)
	if err != nil {
		return err
	}
	partitions = slices.DeleteFunc(partitions, func(p catalog.Partition) bool {
		// A partition in another format than its table is a person's work.
		return p.Storage.SerDe.Library != table.Storage.SerDe.Library || recipe.ReadsAlike(table.Storage, p.Storage)
	})
	if len(partitions) == 0 {
		return nil
	}
	wanted := recipe.PartitionStorage(table.Storage, "")
	for i := range partitions {
		partitions[i].Storage.Columns, partitions[i].Storage.SerDe = wanted.Columns, wanted.SerDe
	}
	return w.held.Do(ctx, func(ctx context.Context) error {
		return w.Catalog.AlterPartitions(ctx, table.Database, table.Name, partitions)
	})
}

func (w *writer) clearStalePartitions(ctx context.Context) error {
	if err := w.verify(ctx); err != nil {
		return err
	}
	next := w.family.Table.Clone()
	known, err := record.Read(next)
	if err != nil {
		return err
	}
	known.StalePartitions = false
	known.Put(next.Parameters)
	record.NextRevision(next.Parameters)
	return w.alter(ctx, *w.family.Table, next)
}
