package hms

import (
	"context"
	"errors"
	"fmt"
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

// unlessDatabaseIsMissing is for reads, as it may repeat do.
func (c *Client) unlessDatabaseIsMissing(ctx context.Context, database string, do func(context.Context) error) error {
	ctx, cancel := c.withDeadline(ctx)
	defer cancel()
	err := do(ctx)
	if !unexplained(err) {
		return err
	}
	switch lookup := c.findDatabase(ctx, database); {
	case errors.Is(lookup, catalog.ErrNotFound):
		return nil
	case lookup == nil:
		// Another runner may have created it between the two calls.
		return do(ctx)
	default:
		return err
	}
}

func (c *Client) findDatabase(ctx context.Context, database string) error {
	names, err := c.Databases(ctx)
	if err == nil && !slices.Contains(names, strings.ToLower(database)) {
		return fmt.Errorf("database %s: %w", database, catalog.ErrNotFound)
	}
	return err
}
