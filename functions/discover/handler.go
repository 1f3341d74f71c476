package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/aws/aws-lambda-go/events"

	"hivescout/functions/internal/function"
	"hivescout/shared/event"
	"hivescout/shared/layout"
)

// handle reports the messages to retry: to SQS by their ids, and to any other caller by failing.
// A message that is no S3 event fails too, so that it ends in the dead-letter queue and is not lost.
func handle(ctx context.Context, env function.Env, payload json.RawMessage) (events.SQSEventResponse, error) {
	// Not nil: some emulators take a null list for the failure of every message.
	reply := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	batch, err := event.Parse(payload)
	if err != nil {
		return reply, err
	}
	var changes []event.Change
	for _, message := range batch.Messages {
		changes = append(changes, message.Changes...)
	}
	for _, change := range changes {
		if _, watched := layout.Find(env.Layouts, change.Bucket, change.Key); !watched {
			env.Log.WarnContext(ctx, "event dropped: not a watched location", "bucket", change.Bucket, "key", change.Key)
		}
	}
	discovery := env.Pipeline.Discover(ctx, env.Layouts, changes)
	for _, outcome := range discovery.Outcomes {
		env.LogOutcome(ctx, outcome)
	}
	var failures []error
	remaining := discovery.Errors
	for _, message := range batch.Messages {
		err := cmp.Or(message.Err, cmp.Or(remaining[:len(message.Changes)]...))
		remaining = remaining[len(message.Changes):]
		if err != nil {
			env.Log.ErrorContext(ctx, "message failed", "message_id", message.ID, "error", err)
			failures = append(failures, err)
			reply.BatchItemFailures = append(reply.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.ID})
		}
	}
	if batch.FromQueue {
		return reply, nil
	}
	return reply, errors.Join(failures...)
}
