package lease_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"hivescout/shared/lease"
	"hivescout/shared/state"
	"hivescout/shared/state/memory"
	"hivescout/shared/state/statetest"
)

func firstFault(t *testing.T, leases state.Leases, skew time.Duration) error {
	t.Helper()
	for seed := range uint64(500) {
		if _, err := statetest.LeaseHistory(t, leases, seed, 300, skew); err != nil {
			return err
		}
	}
	return nil
}

func TestNoHistoryHasTwoHolders(t *testing.T) {
	if err := firstFault(t, memory.New(), lease.Margin); err != nil {
		t.Error(err)
	}
}

// grantsAll is a lease that is switched off.
type grantsAll struct{ state.Leases }

func (grantsAll) Acquire(context.Context, state.Lease, time.Time) error { return nil }

func TestTheHistoriesWouldFindTwoHolders(t *testing.T) {
	if firstFault(t, memory.New(), 2*lease.Margin) == nil {
		t.Error("clocks twice the margin apart went unnoticed")
	}
	if firstFault(t, grantsAll{memory.New()}, 0) == nil {
		t.Error("a lease that excludes nobody went unnoticed")
	}
}

func TestAWaiterGetsInWhileTheHolderPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keeper := lease.Keeper{Leases: memory.New(), Holder: "sync", Patience: 5 * time.Second, Now: time.Now}
		held, err := keeper.Acquire(t.Context(), "db.t")
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			if _, err := (lease.Keeper{Leases: keeper.Leases, Holder: "upload", Patience: time.Minute, Now: time.Now}).Acquire(t.Context(), "db.t"); err != nil {
				t.Error(err)
			}
		}()
		time.Sleep(time.Second)
		held.Release(t.Context())
		time.Sleep(lease.Pause)
		_, err = keeper.Acquire(t.Context(), "db.t")
		if busy, found := errors.AsType[*state.HeldError](err); !found || busy.Lease.Holder != "upload" {
			t.Errorf("error = %v, want the lease to be the upload's", err)
		}
	})
}
