// Package link turns a network connection whose calls block into a
// [transport.Conn], whose calls do not. It holds the queues, the goodbye and
// the backlog that WebSocket and WebTransport share.
package link

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

const (
	// StaleAfter is how long a datagram may wait to be sent before a newer one displaces it.
	StaleAfter = 50 * time.Millisecond
	// Linger is how long a closed connection may spend on its last datagrams and its goodbye.
	Linger = time.Second
)

// ErrTimeout ends a connection whose other side has gone silent.
var ErrTimeout = errors.New("the other side stopped answering")

// Wire is the blocking connection under a [Conn]. Run has one goroutine, Write
// and Goodbye share another, and the rest may be called from any.
type Wire interface {
	// Run lends each incoming datagram to deliver, then returns why the wire ended.
	Run(deliver func(datagram []byte)) error
	// Write sends a datagram, and returns when the network could take another. It
	// has no error, because Run may have a goodbye to read from a wire that has
	// stopped taking writes.
	Write(datagram []byte)
	// Goodbye returns when the other side has had its chance to hear the reason.
	Goodbye(reason string)
	// Abort frees the wire and makes every other call return. It may be called twice.
	Abort()
	// Info is [transport.Conn.Info].
	Info() transport.Info
}

// Conn is a [transport.Conn] over a [Wire].
type Conn struct {
	wire     Wire
	in, out  queue
	received []byte        // what Receive last lent out
	queued   chan struct{} // wakes the writer

	endOnce sync.Once
	ended   chan struct{}
	err     error // set before ended closes, like the fields below

	// Zero unless Close ended the connection.
	reason   string
	lastCall time.Time   // when datagrams give way to the goodbye
	linger   *time.Timer // aborts the wire

	running sync.WaitGroup
}

// Open takes over a wire.
func Open(wire Wire) *Conn {
	c := &Conn{
		wire:   wire,
		in:     queue{maxBytes: 256 << 10},
		out:    queue{maxBytes: 128 << 10, maxAge: StaleAfter},
		queued: make(chan struct{}, 1),
		ended:  make(chan struct{}),
	}
	c.running.Go(c.read)
	c.running.Go(c.write)
	return c
}

// Send implements [transport.Conn].
func (c *Conn) Send(datagram []byte) error {
	if err := c.endedWith(); err != nil {
		return err
	}
	if limit := c.Info().MaxPayload; len(datagram) > limit {
		return fmt.Errorf("%w: %d bytes, where %d fit", transport.ErrTooLarge, len(datagram), limit)
	}
	c.out.push(datagram)
	select {
	case c.queued <- struct{}{}:
	default:
	}
	return nil
}

// Receive implements [transport.Conn].
func (c *Conn) Receive() ([]byte, error) {
	err := c.endedWith() // first, or the end could overtake the last datagram
	if c.received = c.in.pop(c.received); c.received != nil {
		return c.received, nil
	}
	return nil, err
}

// Info implements [transport.Conn].
func (c *Conn) Info() transport.Info { return c.wire.Info() }

// Close implements [transport.Conn].
func (c *Conn) Close(reason string) error {
	c.endOnce.Do(func() {
		c.err, c.reason = transport.ErrClosed, fit(reason)
		c.linger = time.AfterFunc(Linger, c.wire.Abort)
		c.lastCall = time.Now().Add(Linger / 2)
		close(c.ended)
	})
	return nil
}

func (c *Conn) endedWith() error {
	select {
	case <-c.ended:
		return c.err
	default:
		return nil
	}
}

func (c *Conn) read() {
	err := c.wire.Run(func(datagram []byte) {
		if c.endedWith() == nil {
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
	if c.linger == nil {
		c.wire.Abort()
	}
}

func (c *Conn) write() {
	for c.endedWith() == nil {
		c.flush()
		select {
		case <-c.queued:
		case <-c.ended:
		}
	}
	if c.linger != nil {
		c.flush()
		c.wire.Goodbye(c.reason)
		c.linger.Stop()
		c.wire.Abort()
	}
}

func (c *Conn) flush() {
	for datagram := c.out.pop(nil); datagram != nil; datagram = c.out.pop(datagram) {
		if c.endedWith() == nil || time.Now().Before(c.lastCall) {
			c.wire.Write(datagram)
		}
	}
}
