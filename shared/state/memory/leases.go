package memory

import (
	"context"
	"time"

	"hivescout/shared/state"
)

// Acquire implements state.Leases.
func (s *State) Acquire(ctx context.Context, lease state.Lease, now time.Time) error {
	if err := s.lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	if held, ok := s.leases[lease.Name]; ok && !extends(held, lease) && held.Expires.After(toMillisecond(now)) {
		return &state.HeldError{Lease: held}
	}
	lease.Expires = toMillisecond(lease.Expires)
	s.leases[lease.Name] = lease
	return nil
}

// Renew implements state.Leases.
func (s *State) Renew(ctx context.Context, lease state.Lease) error {
	if err := s.lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	held, ok := s.leases[lease.Name]
	if !ok || !extends(held, lease) {
		return state.ErrLeaseLost
	}
	held.Expires = toMillisecond(lease.Expires)
	s.leases[lease.Name] = held
	return nil
}

// Release implements state.Leases.
func (s *State) Release(ctx context.Context, lease state.Lease) error {
	if err := s.lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	if s.leases[lease.Name].Token == lease.Token {
		delete(s.leases, lease.Name)
	}
	return nil
}

func extends(held, next state.Lease) bool {
	return held.Token == next.Token && !held.Expires.After(toMillisecond(next.Expires))
}

func toMillisecond(t time.Time) time.Time { return time.UnixMilli(t.UnixMilli()).UTC() }
