package hms

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPort    = "9083"
	defaultTimeout = time.Minute
)

// Config says how to reach a metastore.
type Config struct {
	// URIs are the servers of one metastore, each thrift://host[:port]. They are tried in turn.
	URIs []string
	// User is the user as whom the metastore acts on files. Leave it empty unless the metastore demands one:
	// with a user, the server opens a new file system for each call.
	User string
	// Timeout bounds each call, with its dials and retries. Zero means a minute.
	Timeout time.Duration
	// Connections is the most calls in flight. Zero means two.
	Connections int
	// AtomicConditions has the server check an alter's condition again, inside its transaction. Without it, a change
	// in the moment between our check and the alter is lost. A metastore on Derby fails every such alter, and 3.1 does not check.
	AtomicConditions bool
}

// server is one URI of the metastore.
type server struct{ address string }

func (s server) String() string { return "thrift://" + s.address }

func parseURIs(uris []string) ([]server, error) {
	if len(uris) == 0 {
		return nil, errors.New("no metastore URI: give one such as thrift://metastore.internal:9083")
	}
	servers := make([]server, len(uris))
	for i, uri := range uris {
		address, err := parseURI(strings.TrimSpace(uri))
		if err != nil {
			return nil, fmt.Errorf("metastore URI %q: %w; the form is thrift://host[:port]", withoutCredentials(uri), err)
		}
		servers[i] = server{address}
	}
	return servers, nil
}

func parseURI(uri string) (address string, err error) {
	if !strings.HasPrefix(strings.ToLower(uri), "thrift://") {
		return "", errors.New("it does not start with thrift://")
	}
	if strings.Contains(uri, ",") {
		return "", errors.New("it holds a comma, but each URI must be given apart")
	}
	parsed, err := url.Parse(uri)
	switch {
	case err != nil:
		return "", errors.New("the host or port is malformed")
	case parsed.User != nil:
		return "", errors.New("it cannot hold a user or password")
	case parsed.Hostname() == "":
		return "", errors.New("the host is missing")
	case strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" || parsed.Fragment != "":
		return "", errors.New("nothing may follow the port")
	}
	port := cmp.Or(parsed.Port(), defaultPort)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", errors.New("the port is not between 1 and 65535")
	}
	return net.JoinHostPort(parsed.Hostname(), port), nil
}

// withoutCredentials keeps a password out of the logs.
func withoutCredentials(uri string) string {
	if at := strings.LastIndex(uri, "@"); at >= 0 {
		return "…" + uri[at:]
	}
	return uri
}
