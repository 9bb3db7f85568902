package netsim

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/transport"
)

// Wrapped is a real [transport.Conn] with simulated faults in both directions.
//
// It runs on the wall clock and has no goroutine: datagrams move only inside
// Send and Receive, so each delay is rounded up to the next of those calls.
type Wrapped struct {
	inner
	conn  transport.Conn
	start time.Time

	mu      sync.Mutex // also keeps conn's Send and Receive to one goroutine
	in, out path
}

// inner lets replication see whether the wrapped connection is a pipe.
type inner = plan.Private[transport.Conn]

// Wrap adds faults to conn, and takes it over. Wrap only one end of a connection; Asymmetry takes
// it to be the client's. It panics if [Conditions.Check] fails.
func Wrap(conn transport.Conn, seed uint64, c Conditions) *Wrapped {
	c.mustCheck()
	seeds := rand.NewPCG(seed, 0)
	return &Wrapped{inner: plan.Wrap(conn), conn: conn, start: time.Now(), out: newPath(seeds, c, true), in: newPath(seeds, c, false)}
}

// SetConditions applies to datagrams from now on, and is safe from any goroutine.
// It panics if [Conditions.Check] fails.
func (w *Wrapped) SetConditions(c Conditions) {
	c.mustCheck()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.in.Conditions, w.out.Conditions = c, c
}

// Send implements [transport.Conn].
func (w *Wrapped) Send(datagram []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, info := time.Since(w.start), w.conn.Info()
	w.receiveAll(now, info.Overhead)
	if err := w.in.ended(now); err != nil {
		return err
	}
	if len(datagram) > info.MaxPayload {
		return transport.ErrTooLarge
	}
	w.out.send(now, datagram, info.Overhead)
	w.sendDue(now)
	return nil
}

// Receive implements [transport.Conn].
func (w *Wrapped) Receive() ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Since(w.start)
	w.sendDue(now)
	w.receiveAll(now, w.conn.Info().Overhead)
	return w.in.receive(now)
}

// Info is that of the real connection.
func (w *Wrapped) Info() transport.Info { return w.conn.Info() }

// Close implements [transport.Conn]. No later call would move the datagrams
// still held back, so they leave at once, ahead of the goodbye.
func (w *Wrapped) Close(reason string) error {
	w.mu.Lock()
	w.sendDue(math.MaxInt64)
	w.in.end(time.Since(w.start), transport.ErrClosed)
	w.mu.Unlock()
	return w.conn.Close(reason)
}

// receiveAll queues what the real connection has received. It is bounded, so that a flood cannot keep it from returning.
func (w *Wrapped) receiveAll(now time.Duration, overhead int) {
	for i := 0; i < maxQueued && w.in.err == nil; i++ {
		datagram, err := w.conn.Receive()
		switch {
		case err != nil:
			w.in.sendEnd(now, err)
		case datagram == nil:
			return
		default:
			w.in.send(now, datagram, overhead)
		}
	}
}

// sendDue hands the real connection what is due.
func (w *Wrapped) sendDue(now time.Duration) {
	for {
		datagram, _ := w.out.receive(now) // out never ends
		if datagram == nil {
			return
		}
		// A datagram that no longer fits is lost, and receiveAll notices a closed connection.
		_ = w.conn.Send(datagram)
	}
}
