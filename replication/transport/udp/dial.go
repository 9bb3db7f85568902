package udp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// Refusals that [Dial] reports at once, since trying again cannot help.
var (
	// ErrServerKey says that the server proved a key other than [DialOptions.ServerKey].
	ErrServerKey = errors.New("the server's key is not the pinned one")
	// ErrVersion says that the server speaks another version of the UDP protocol.
	ErrVersion = errors.New("the server speaks another protocol version")
)

// closeWait is the longest that closing a dialled connection waits for its socket.
const closeWait = 20 * time.Millisecond

// Dial connects to the listener at addr, a "host:port". opts may be nil.
//
// It blocks until the handshake is done, ctx ends, or [DialOptions.Timeout] has
// passed, which matches [context.DeadlineExceeded]. Once Dial has returned, ctx no
// longer matters. Any number of goroutines may dial at once.
//
// Closing the connection hands its goodbye to the system first, so a program may
// exit right after. That waits for no reply, and never longer than 20 ms.
func Dial(ctx context.Context, addr string, opts *DialOptions) (transport.Conn, error) {
	c, err := dial(ctx, addr, opts)
	if err != nil {
		return nil, fmt.Errorf("udp: dial %s: %w", addr, err)
	}
	return c, nil
}

func dial(ctx context.Context, addr string, opts *DialOptions) (transport.Conn, error) {
	c, err := newClient(opts)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	servers, err := resolve(ctx, addr)
	if err != nil {
		return nil, err
	}
	// The socket is not connected, since that would tie it to today's local address.
	socket, err := net.ListenUDP("udp", localAddr(servers))
	if err != nil {
		return nil, err
	}
	return c.connect(ctx, newPlainSocket(socket, c.mtu), servers)
}

// connect runs the handshake. It takes over the socket, whatever the outcome.
func (c *client) connect(ctx context.Context, s socket, servers []netip.AddrPort) (transport.Conn, error) {
	c.start(time.Now(), servers)
	p := startPump(s, c, c.outbox)
	select {
	case <-c.settled:
	case <-ctx.Done():
		c.giveUp(ctx.Err())
	}
	if c.err != nil {
		p.stop()
		<-p.done
		return nil, c.err
	}
	return &dialedConn{c.conn, p}, nil
}

// A dialedConn is a connection with a socket of its own.
type dialedConn struct {
	*conn
	pump *pump
}

func (c *dialedConn) Close(reason string) error {
	c.hangUp(reason)
	c.pump.stop()
	select {
	case <-c.pump.done:
	case <-time.After(closeWait):
	}
	return nil
}
