package dynamo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// DynamoDB cancels transactions that meet on an item, and the SDK does not retry those. The pauses add up to about 8 s.
const (
	transactAttempts = 20
	firstPause       = 25 * time.Millisecond
	longestPause     = time.Second
)

// errCancelled means that a condition of a transaction was false. The caller reads to learn which and why.
var errCancelled = errors.New("a condition of the transaction was false")

func (s *State) transact(ctx context.Context, actions ...types.TransactWriteItem) error {
	for attempt := 1; ; attempt++ {
		// The SDK adds an idempotency token, which makes its own retries safe after a lost reply.
		_, err := s.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: actions})
		reasons := cancellationReasons(err)
		busy := reasons["TransactionConflict"] || reasons["ThrottlingError"] || reasons["ProvisionedThroughputExceeded"]
		switch {
		case !busy && reasons["ConditionalCheckFailed"]:
			return errCancelled
		case !busy:
			return err
		case attempt == transactAttempts:
			return fmt.Errorf("still busy after %d attempts: %w", attempt, err)
		}
		if err := s.pause(ctx, attempt); err != nil {
			return err
		}
	}
}

func cancellationReasons(err error) map[string]bool {
	reasons := map[string]bool{}
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		for _, reason := range cancelled.CancellationReasons {
			reasons[aws.ToString(reason.Code)] = true
		}
	}
	return reasons
}

func pauseWithJitter(ctx context.Context, attempt int) error {
	select {
	case <-time.After(rand.N(min(firstPause<<(attempt-1), longestPause))):
	case <-ctx.Done():
	}
	return ctx.Err()
}
