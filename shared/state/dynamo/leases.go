package dynamo

import (
	"context"
	"errors"
	"time"

	"hivescout/shared/state"
)

// tidyAfter is how long an abandoned lease stays. TTL deletes late, so only expires_ms decides who holds one.
const tidyAfter = 24 * time.Hour

type leaseRecord struct {
	Name      string `dynamodbav:"name"`
	Token     string `dynamodbav:"token"`
	Holder    string `dynamodbav:"holder"`
	ExpiresMS int64  `dynamodbav:"expires_ms"`
	TTL       int64  `dynamodbav:"ttl"`
}

func newLeaseRecord(l state.Lease) leaseRecord {
	return leaseRecord{Name: l.Name, Token: l.Token, Holder: l.Holder, ExpiresMS: l.Expires.UnixMilli(), TTL: l.Expires.Add(tidyAfter).Unix()}
}

func (r leaseRecord) lease() state.Lease {
	return state.Lease{Name: r.Name, Token: r.Token, Holder: r.Holder, Expires: time.UnixMilli(r.ExpiresMS).UTC()}
}

const extends = "#token = :token AND #expires_ms <= :expires"

// Acquire implements state.Leases.
func (s *State) Acquire(ctx context.Context, lease state.Lease, now time.Time) error {
	free := absentOr("(("+extends+") OR #expires_ms <= :now)",
		item{":token": text(lease.Token), ":expires": number(lease.Expires.UnixMilli()), ":now": number(now.UnixMilli())})
	err := s.put(ctx, leaseKey(lease.Name), newLeaseRecord(lease), free)
	if refused, ok := errors.AsType[*refusedError](err); ok {
		var held leaseRecord
		if held, err = decode[leaseRecord](refused.stored); err == nil {
			return &state.HeldError{Lease: held.lease()}
		}
	}
	return s.failure("take the lease on", lease.Name, err)
}

// Renew implements state.Leases.
func (s *State) Renew(ctx context.Context, lease state.Lease) error {
	record := newLeaseRecord(lease)
	ours := present(extends, item{":token": text(record.Token), ":expires": number(record.ExpiresMS), ":ttl": number(record.TTL)})
	err := s.update(ctx, leaseKey(lease.Name), "SET #expires_ms = :expires, #ttl = :ttl", ours)
	if isRefusal(err) {
		return state.ErrLeaseLost
	}
	return s.failure("renew the lease on", lease.Name, err)
}

// Release implements state.Leases.
func (s *State) Release(ctx context.Context, lease state.Lease) error {
	err := s.remove(ctx, leaseKey(lease.Name), present("#token = :token", item{":token": text(lease.Token)}))
	if isRefusal(err) {
		return nil
	}
	return s.failure("release the lease on", lease.Name, err)
}
