package statetest

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"hivescout/shared/state"
)

// now is far ahead, so that no TTL can tidy a lease away during a test.
var now = time.Date(2100, 3, 9, 10, 30, 0, 0, time.UTC)

func leaseOf(token string, lasts time.Duration) state.Lease {
	return state.Lease{Name: "hivescout.orders", Token: token, Holder: "runner " + token, Expires: now.Add(lasts)}
}

func wantHeld(t *testing.T, s state.State, at time.Time, by state.Lease) {
	t.Helper()
	rival := leaseOf("rival", time.Hour)
	rival.Name = by.Name
	err := s.Acquire(t.Context(), rival, at)
	held, ok := errors.AsType[*state.HeldError](err)
	if !ok {
		t.Fatalf("got %v, want the lease to be held", err)
	}
	wantEqual(t, held.Lease, by)
}

func testLeaseExcludes(t *testing.T, s state.State) {
	must(t, s.Acquire(t.Context(), leaseOf("a", time.Second), now))
	wantHeld(t, s, now, leaseOf("a", time.Second))

	must(t, s.Acquire(t.Context(), leaseOf("a", time.Minute), now))
	wantHeld(t, s, now, leaseOf("a", time.Minute))

	other := leaseOf("b", time.Second)
	other.Name += "_2"
	must(t, s.Acquire(t.Context(), other, now))
}

func testLeaseExpires(t *testing.T, s state.State) {
	must(t, s.Acquire(t.Context(), leaseOf("a", time.Second+900*time.Microsecond), now))
	wantHeld(t, s, now.Add(time.Second-time.Microsecond), leaseOf("a", time.Second))
	must(t, s.Acquire(t.Context(), leaseOf("b", time.Minute), now.Add(time.Second)))

	wantErr(t, s.Renew(t.Context(), leaseOf("a", time.Hour)), state.ErrLeaseLost)
	must(t, s.Release(t.Context(), leaseOf("a", time.Second)))
	wantHeld(t, s, now, leaseOf("b", time.Minute))
}

func testLeaseRenewal(t *testing.T, s state.State) {
	wantErr(t, s.Renew(t.Context(), leaseOf("never held", time.Hour)), state.ErrLeaseLost)
	must(t, s.Acquire(t.Context(), leaseOf("a", time.Second), now))
	for range 2 {
		must(t, s.Renew(t.Context(), leaseOf("a", time.Minute)))
	}
	wantHeld(t, s, now.Add(time.Second), leaseOf("a", time.Minute))
}

func testLeaseRelease(t *testing.T, s state.State) {
	must(t, s.Acquire(t.Context(), leaseOf("a", time.Minute), now))
	for range 2 {
		must(t, s.Release(t.Context(), leaseOf("a", time.Minute)))
	}
	wantErr(t, s.Renew(t.Context(), leaseOf("a", time.Hour)), state.ErrLeaseLost)
	must(t, s.Acquire(t.Context(), leaseOf("b", time.Minute), now))
}

func testLeaseRace(t *testing.T, s state.State) {
	isHeld := func(err error) bool { return errors.As(err, new(*state.HeldError)) }
	// The first round is for a free name, the second for a lease that has expired.
	for _, since := range []time.Duration{0, time.Minute} {
		entrant := func(racer int) state.Lease { return leaseOf(since.String()+strconv.Itoa(racer), since+time.Second) }
		winners := race(t, isHeld, func(racer int) error { return s.Acquire(t.Context(), entrant(racer), now.Add(since)) })
		if len(winners) != 1 {
			t.Fatalf("the winners are %v", winners)
		}
		wantHeld(t, s, now.Add(since), entrant(winners[0]))
	}
}
