package hms

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hivescout/shared/catalog"
)

// Each version has its own exceptions for a missing table or database, and throws some of them in an outage too.
// So absence is never read from a failure. It is confirmed by a second call.

func (c *Client) unlessTableIsMissing(ctx context.Context, database, table string, do func(context.Context) error) error {
	ctx, cancel := c.withDeadline(ctx)
	defer cancel()
	err := do(ctx)
	if unexplained(err) {
		if _, lookup := c.Table(ctx, database, table); errors.Is(lookup, catalog.ErrNotFound) {
			return nil
		}
	}
	return err
}

func (c *connection) unlessDatabaseIsMissing(ctx context.Context, database string, err error) error {
	if unexplained(err) && c.lacksDatabase(ctx, database) {
		return nil
	}
	return err
}

func (c *connection) lacksDatabase(ctx context.Context, database string) bool {
	names, err := listed(c.GetAllDatabases(ctx))
	return err == nil && !slices.Contains(names, strings.ToLower(database))
}
