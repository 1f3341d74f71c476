package hms

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

// maxPatience is how long a server may be silent while there is something else to try.
const maxPatience = 5 * time.Second

// dialer opens connections to whichever server answers.
type dialer struct {
	servers []server
	user    string
	// preferred is the index of the server to try first.
	preferred atomic.Int64
}

func (d *dialer) dial(ctx context.Context) (*connection, error) {
	var failures error
	first := int(d.preferred.Load())
	for tried := range d.servers {
		index := (first + tried) % len(d.servers)
		attempt, cancel := shareOfTime(ctx, len(d.servers)-tried)
		conn, err := d.connect(attempt, d.servers[index])
		cancel()
		if err == nil {
			d.preferred.Store(int64(index))
			return conn, nil
		}
		if failures == nil {
			failures = fmt.Errorf("cannot reach the metastore at %s: %w", d.servers[index], err)
		} else {
			failures = fmt.Errorf("%w; nor at %s: %w", failures, d.servers[index], err)
		}
	}
	return nil, failures
}

// avoid moves on from a server that has failed a call, since it may well go on accepting connections.
func (d *dialer) avoid(failed server) {
	if index := d.preferred.Load(); d.servers[index] == failed {
		d.preferred.CompareAndSwap(index, (index+1)%int64(len(d.servers)))
	}
}

func (d *dialer) String() string {
	uris := make([]string, len(d.servers))
	for i, server := range d.servers {
		uris[i] = server.String()
	}
	return strings.Join(uris, ",")
}

func (d *dialer) connect(ctx context.Context, server server) (*connection, error) {
	socket, transport, err := openTransport(ctx, server)
	if err != nil {
		return nil, err
	}
	conn := newConnection(server, socket, transport)
	if err := d.greet(ctx, conn); err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

// openTransport alone knows what lies between TCP and the protocol.
func openTransport(ctx context.Context, server server) (net.Conn, thrift.TTransport, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", server.address)
	if err != nil {
		return nil, nil, err
	}
	return socket, thrift.NewStreamTransportRW(socket), nil
}

// greet proves that a working metastore is at the other end, before anything is sent that could not be sent again elsewhere.
func (d *dialer) greet(ctx context.Context, conn *connection) (err error) {
	if conn.version, err = conn.GetVersion(ctx); err != nil {
		if errors.Is(err, context.Canceled) {
			return err
		}
		return fmt.Errorf("it accepts connections but does not answer as a Hive Metastore over plain Thrift "+
			"(is this the right port, and are TLS, SASL and framing off?): %w", classify(err))
	}
	if d.user != "" {
		if _, err := conn.SetUgi(ctx, d.user, nil); err != nil {
			return fmt.Errorf("act as user %s: %w", d.user, classify(err))
		}
	}
	return nil
}

// shareOfTime leaves time for the other attempts. The last one gets all that remains.
func shareOfTime(ctx context.Context, attempts int) (context.Context, context.CancelFunc) {
	deadline, bounded := ctx.Deadline()
	if attempts == 1 || !bounded {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, min(maxPatience, time.Until(deadline)/time.Duration(attempts)))
}
