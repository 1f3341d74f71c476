//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
)

// invoke calls the function that an output names, and returns its reply. A handler's error fails the test.
func (f folder) invoke(function string, payload []byte) []byte {
	f.t.Helper()
	reply := must(lambda.NewFromConfig(local.AWS()).Invoke(f.t.Context(), &lambda.InvokeInput{FunctionName: new(f.outputs[function]), Payload: payload}))(f.t)
	if reply.FunctionError != nil {
		f.t.Fatalf("%s failed: %s\n%s", function, reply.Payload, f.logExcerpt())
	}
	return reply.Payload
}

// createdEvent is what S3 sends for an upload.
func (f folder) createdEvent(name string) string {
	key := strings.ReplaceAll(url.QueryEscape(f.key(name)), "%2F", "/")
	return fmt.Sprintf(`{"Records":[{"eventVersion":"2.1","eventSource":"aws:s3","eventName":"ObjectCreated:Put",`+
		`"s3":{"bucket":{"name":%q},"object":{"key":%q}}}]}`, f.bucket, key)
}

// deliverBatch gives discover an SQS message for each upload, and returns, sorted, the names whose messages it reports as failed.
func (f folder) deliverBatch(names ...string) []string {
	f.t.Helper()
	var batch events.SQSEvent
	for _, name := range names {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: name, EventSource: "aws:sqs", Body: f.createdEvent(name)})
	}
	return failedMessages(f.t, f.invoke("DiscoverFunction", must(json.Marshal(batch))(f.t)))
}

func failedMessages(t *testing.T, reply []byte) (failed []string) {
	t.Helper()
	var response events.SQSEventResponse
	check(t, json.Unmarshal(reply, &response))
	for _, failure := range response.BatchItemFailures {
		failed = append(failed, failure.ItemIdentifier)
	}
	slices.Sort(failed)
	return failed
}

// deliver repeats the events of uploads, and returns once they are handled. Only then does it mean something that nothing happened.
func (f folder) deliver(names ...string) {
	f.t.Helper()
	if failed := f.deliverBatch(names...); len(failed) > 0 {
		f.t.Fatalf("the events of %q failed\n%s", failed, f.logExcerpt())
	}
	f.expectRetryJobs()
}

// tick runs the jobs that are due, as the schedule would.
func (f folder) tick() {
	f.t.Helper()
	f.invoke("PartitionsFunction", []byte("{}"))
}
