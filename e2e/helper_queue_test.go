//go:build integration

package e2e

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

func queues() *sqs.Client { return sqs.NewFromConfig(local.AWS()) }

func (d *deployment) sendToQueue(ctx context.Context, body string) error {
	_, err := queues().SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: new(d.outputs["EventQueueUrl"]), MessageBody: &body})
	return err
}

func (d *deployment) setVisibilityTimeout(ctx context.Context, seconds int) error {
	_, err := queues().SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{
		QueueUrl: new(d.outputs["EventQueueUrl"]), Attributes: map[string]string{"VisibilityTimeout": strconv.Itoa(seconds)},
	})
	return err
}

// expectDrainedQueue waits until every event so far is acknowledged, with none given up on.
func (f folder) expectDrainedQueue() {
	f.t.Helper()
	time.Sleep(eventDelay)
	f.eventually("the queue to drain", func() error { return checkEmpty(f.t.Context(), f.outputs["EventQueueUrl"]) })
	if err := checkEmpty(f.t.Context(), f.outputs["DeadLetterQueueUrl"]); err != nil {
		f.t.Fatalf("the dead-letter queue: %v\n%s", err, f.logExcerpt())
	}
}

func checkEmpty(ctx context.Context, url string) error {
	reply, err := queues().GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return err
	}
	waiting, inFlight := reply.Attributes["ApproximateNumberOfMessages"], reply.Attributes["ApproximateNumberOfMessagesNotVisible"]
	if waiting != "0" || inFlight != "0" {
		return fmt.Errorf("%s messages wait, and %s are in flight or have failed", waiting, inFlight)
	}
	return nil
}
