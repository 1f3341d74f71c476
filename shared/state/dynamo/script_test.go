package dynamo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/google/go-cmp/cmp"
)

// step is a call that DynamoDB is to get, and its reply.
type step struct {
	call  string
	reply string
	// sends is JSON that the request must hold at a path of field names, such as "Item".
	sends map[string]string
}

func found(stored string) step { return step{call: "GetItem", reply: `{"Item":` + stored + `}`} }

var nothingFound = step{call: "GetItem", reply: `{}`}

func fails(call, code, fields string) step {
	return step{call: call, reply: `{"__type":"com.amazonaws.dynamodb.v20120810#` + code + `"` + fields + `}`}
}

// scripted returns a State whose DynamoDB expects exactly these calls, in order.
func scripted(t *testing.T, steps ...step) *State {
	t.Helper()
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, call, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		if len(steps) == 0 || steps[0].call != call {
			t.Errorf("got %s, want %v", call, steps)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		next := steps[0]
		steps = steps[1:]
		next.check(t, r)
		if strings.Contains(next.reply, "__type") {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, next.reply)
	}))
	t.Cleanup(func() {
		server.Close()
		if len(steps) > 0 {
			t.Errorf("never called: %v", steps)
		}
	})
	s := New(aws.Config{
		Region:       "us-east-1",
		BaseEndpoint: &server.URL,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
	}, "scout-state")
	s.pause = func(context.Context, int) error { return nil }
	return s
}

func (s step) check(t *testing.T, r *http.Request) {
	t.Helper()
	var request map[string]any
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		t.Error(err)
	}
	if isRead := s.call == "GetItem" || s.call == "Query"; isRead && request["ConsistentRead"] != true {
		t.Errorf("%s is not a consistent read", s.call)
	}
	for path, literal := range s.sends {
		var want any
		if err := json.Unmarshal([]byte(literal), &want); err != nil {
			t.Error(err)
		}
		if diff := cmp.Diff(want, at(request, strings.Split(path, "."))); diff != "" {
			t.Errorf("%s, %s (-want +got):\n%s", s.call, path, diff)
		}
	}
}

// at follows a path through JSON. In a list it takes the first element that has the rest of the path.
func at(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		return at(v[path[0]], path[1:])
	case []any:
		for _, element := range v {
			if match := at(element, path); match != nil {
				return match
			}
		}
	}
	return nil
}
