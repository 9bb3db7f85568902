package webconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	// StaleAfter is how long a datagram may wait to be sent before a newer one evicts it.
	StaleAfter = 50 * time.Millisecond
	// Linger is how long a closed connection may spend on its last datagrams and its goodbye.
	Linger = time.Second
	// DefaultTimeout is how long a side may be silent, unless an option says otherwise.
	DefaultTimeout = 10 * time.Second
	minTimeout     = 3 * time.Second // leaves room for a keep-alive and its answer
)

// ErrTimeout ends a connection whose other side has gone silent.
var ErrTimeout = errors.New("the other side stopped answering")

// BlockingConn is the WebSocket or WebTransport connection under a [Conn]. One goroutine calls
// ReadLoop, another calls Write and SendGoodbye, and any may call the rest.
type BlockingConn interface {
	// ReadLoop calls deliver with each datagram, valid for that call only, and returns why the connection ended.
	ReadLoop(deliver func(datagram []byte)) error
	// Write sends a datagram, and returns when the network could take another. It returns no
	// error, because ReadLoop may still read a goodbye from a connection whose writes fail.
	Write(datagram []byte)
	// SendGoodbye sends the reason, and returns when the other side has had time to receive it.
	SendGoodbye(reason string)
	// Abort frees the connection and makes every other call return. It may be called twice.
	Abort()
	// Info is [transport.Conn.Info].
	Info() transport.Info
}

// Conn is a [transport.Conn] over a [BlockingConn]. Its methods use only two queues,
// which a reading goroutine fills and a writing one drains.
type Conn struct {
	inner   BlockingConn
	in, out queue
	wake    chan struct{} // wakes the writer

	endOnce sync.Once
	ended   chan struct{}
	err     error // set before ended closes, like the fields below

	// Zero unless Close ended the connection.
	reason        string
	flushDeadline time.Time   // after which queued datagrams are dropped, to leave time for the goodbye
	linger        *time.Timer // calls Abort after Linger

	running sync.WaitGroup // the two goroutines
}

// Dial is the body of a transport's Dial: it calls dial under the Timeout option, and prefixes errors with name.
func Dial(ctx context.Context, name, url string, timeout time.Duration, dial func(context.Context, time.Duration) (BlockingConn, error)) (transport.Conn, error) {
	timeout, err := CheckTimeout(timeout)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	inner, err := dial(ctx, timeout)
	if err != nil {
		return nil, fmt.Errorf("%s: dial %s: %w", name, url, err)
	}
	return NewConn(inner), nil
}

// NewConn takes ownership of inner, and starts reading and writing.
func NewConn(inner BlockingConn) *Conn {
	c := &Conn{
		inner: inner,
		in:    queue{maxBytes: 256 << 10},
		out:   queue{maxBytes: 128 << 10, maxAge: StaleAfter},
		wake:  make(chan struct{}, 1),
		ended: make(chan struct{}),
	}
	c.running.Go(c.readLoop)
	c.running.Go(c.writeLoop)
	return c
}

// Send implements [transport.Conn].
func (c *Conn) Send(datagram []byte) error {
	if err := c.closeError(); err != nil {
		return err
	}
	if limit := c.Info().MaxPayload; len(datagram) > limit {
		return fmt.Errorf("%w: %d bytes, where %d fit", transport.ErrTooLarge, len(datagram), limit)
	}
	c.out.push(datagram)
	netutil.Signal(c.wake)
	return nil
}

// Receive implements [transport.Conn].
func (c *Conn) Receive() ([]byte, error) {
	err := c.closeError() // before the pop, or the error could be returned ahead of the last datagram
	if datagram := c.in.pop(); datagram != nil {
		return datagram, nil
	}
	return nil, err
}

// Info implements [transport.Conn].
func (c *Conn) Info() transport.Info { return c.inner.Info() }

// Close implements [transport.Conn].
func (c *Conn) Close(reason string) error {
	c.endOnce.Do(func() {
		c.err = transport.ErrClosed
		c.reason = netutil.TruncateUTF8(reason, transport.MaxReason) // a browser drops the connection over invalid text
		c.linger = time.AfterFunc(Linger, c.inner.Abort)
		c.flushDeadline = time.Now().Add(Linger / 2)
		close(c.ended)
	})
	return nil
}

func (c *Conn) closeError() error {
	select {
	case <-c.ended:
		return c.err
	default:
		return nil
	}
}

func (c *Conn) readLoop() {
	err := c.inner.ReadLoop(func(datagram []byte) {
		if c.closeError() == nil {
			c.in.push(datagram)
		}
	})
	if !errors.Is(err, transport.ErrClosed) {
		err = fmt.Errorf("%w: %w", transport.ErrClosed, err)
	}
	c.endOnce.Do(func() {
		c.err = err
		close(c.ended)
	})
	if c.linger == nil { // after Close, writeLoop aborts once it has sent the goodbye
		c.inner.Abort()
	}
}

func (c *Conn) writeLoop() {
	for c.closeError() == nil {
		c.flush()
		select {
		case <-c.wake:
		case <-c.ended:
		}
	}
	if c.linger != nil {
		c.flush()
		c.inner.SendGoodbye(c.reason)
		c.linger.Stop()
		c.inner.Abort()
	}
}

func (c *Conn) flush() {
	for datagram := c.out.pop(); datagram != nil; datagram = c.out.pop() {
		if c.closeError() == nil || time.Now().Before(c.flushDeadline) {
			c.inner.Write(datagram)
		}
	}
}

// GoodbyeError is the error for a goodbye that the other side sent with this reason.
func GoodbyeError(reason string) error {
	return &transport.GoodbyeError{Reason: netutil.TruncateUTF8(reason, transport.MaxReason)}
}

// CheckTimeout checks a Timeout option, and fills in its default.
func CheckTimeout(option time.Duration) (time.Duration, error) {
	timeout := cmp.Or(option, DefaultTimeout)
	if timeout < minTimeout {
		return 0, fmt.Errorf("timeout is %v: give at least %v, or 0 for the default", option, minTimeout)
	}
	return timeout, nil
}

// IPHeaderSize is the size in bytes of the IP header on packets to an "ip:port"
// address. Any other address counts as IPv4.
func IPHeaderSize(address string) int {
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().Unmap().Is6() {
		return 40
	}
	return 20
}
