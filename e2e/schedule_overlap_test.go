//go:build integration

package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hivescout/localstack/stack"
	"hivescout/shared/catalog/hms"
)

// The test runs alone, so that all the load on the metastore is that of its ticks.
func TestOverlappingTicksRunEachDueJobOnce(t *testing.T) {
	const ticks, tableCount = 16, 50
	root := deployForTicks(t, nil).newFolder(t, "overlap")
	tables := make([]folder, tableCount)
	for i := range tables {
		tables[i] = root.subfolder(fmt.Sprintf("t%02d", i))
	}
	uploadToEach := func(n int) {
		root.withoutEvents(t, func() {
			for _, f := range tables {
				f.uploadParts(n, n)
			}
		})
	}
	uploadToEach(0)
	root.runDueJobs()
	uploadToEach(1)
	var due []string
	runsBefore := map[string]int{}
	for _, f := range tables {
		f.makeDue(f.syncJob())
		due, runsBefore[f.syncJob()] = append(due, f.syncJob()), f.job(f.syncJob()).Runs
	}

	var (
		running errgroup.Group
		replies = make([][]jobRun, ticks)
		start   = make(chan struct{})
		ended   = make(chan error, 1)
	)
	for i := range ticks {
		running.Go(func() (err error) {
			<-start
			replies[i], err = root.tryTick(t.Context())
			return err
		})
	}
	close(start)
	go func() { ended <- running.Wait() }()
	// It takes a new connection to deadlock a busy metastore.
	for len(ended) == 0 {
		check(t, root.askOnNewConnection(t.Context()))
		time.Sleep(100 * time.Millisecond)
	}
	check(t, <-ended)

	var ran []string
	working := 0
	for _, reply := range replies {
		working += min(len(reply), 1)
		for _, run := range reply {
			check(t, differ(jobRun{ID: run.ID}, run))
			ran = append(ran, run.ID)
		}
	}
	t.Logf("%d of %d ticks ran jobs", working, ticks)
	slices.Sort(ran)
	check(t, differ(due, ran))
	metastore := root.metastore()
	for _, f := range tables {
		check(t, differ(runsBefore[f.syncJob()]+1, f.job(f.syncJob()).Runs))
		names := must(metastore.PartitionNames(t.Context(), f.database, f.table))(t)
		check(t, differ(partNames(0, 1), slices.Sorted(slices.Values(names))))
	}
	tables[tableCount-1].expectIDs(0, 1)
	check(t, differ(nil, root.runDueJobs()))
}

func (d *deployment) askOnNewConnection(ctx context.Context) error {
	uri, err := local.Metastore(stack.MainMetastore)
	if err != nil {
		return err
	}
	client, err := hms.New(hms.Config{URIs: []string{uri}})
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = client.TableNames(ctx, d.database)
	return err
}
