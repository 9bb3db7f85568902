package udp

import (
	"errors"
	"net"
	"sync"
	"time"
)

const (
	// tickInterval is the resolution of the protocol's timers.
	tickInterval = 100 * time.Millisecond
	// flushTimeout bounds the last writes to a socket that takes no more.
	flushTimeout = time.Second
	// maxReadFailures is how many reads may fail in a row before the next one waits.
	maxReadFailures = 1000
)

// A protocol is a client or a server. What it has to send, it puts in its outbox.
type protocol interface {
	// receive takes a datagram from anyone. It may overwrite it, and does not keep it.
	receive(now time.Time, from route, datagram []byte)
	// tick runs the timers, and returns false once the socket is of no more use.
	tick(now time.Time) bool
	// stop ends every connection and schedules their last datagrams.
	stop()
}

// A pump joins a protocol to a socket and to the clock, with one goroutine that
// reads and one that writes.
type pump struct {
	socket   socket
	protocol protocol
	outbox   *outbox

	flushing, flushed chan struct{} // unbuffered: the writer serves one flush at a time

	stopOnce sync.Once
	stopping chan struct{}
	done     chan struct{} // closed after the socket, when both goroutines have finished
	closeErr error         // set before done
}

func startPump(s socket, p protocol, o *outbox) *pump {
	pump := &pump{socket: s, protocol: p, outbox: o, stopping: make(chan struct{}), done: make(chan struct{})}
	pump.flushing, pump.flushed = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(pump.done)
		var reader sync.WaitGroup
		reader.Go(pump.read)
		pump.write()
		pump.closeErr = s.Close()
		reader.Wait()
	}()
	return pump
}

// stop asks the pump to send what is left and close the socket. It does not wait.
func (p *pump) stop() {
	p.stopOnce.Do(func() {
		_ = p.socket.SetWriteDeadline(time.Now().Add(flushTimeout)) // fails only if already closed
		close(p.stopping)
	})
}

// flush waits until the socket has been given all that is in the outbox, or is closed.
func (p *pump) flush() {
	select {
	case p.flushing <- struct{}{}:
		select {
		case <-p.flushed:
		case <-p.done:
		}
	case <-p.done:
	}
}

func (p *pump) read() {
	failures := 0
	for {
		packets, err := p.socket.read()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		// Most errors are about one datagram, which anyone may have sent. If the
		// socket itself is broken, its connections time out.
		if err == nil {
			failures = 0
		} else if failures++; failures > maxReadFailures {
			time.Sleep(tickInterval)
		}
		now := time.Now()
		for _, packet := range packets {
			p.protocol.receive(now, packet.route, packet.data)
		}
	}
}

func (p *pump) write() {
	batch := make([]packet, p.socket.batchSize())
	writeBatch := func() (more bool) {
		n := p.outbox.fill(batch)
		p.socket.write(batch[:n])
		return n == len(batch)
	}
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	flushing := p.flushing // nil while a flush waits
	for {
		select {
		case <-flushing:
			flushing = nil
			p.outbox.signal()
		case <-p.outbox.wake:
			// One batch at a time, so that steady traffic does not starve the timers.
			if writeBatch() {
				p.outbox.signal()
			} else if flushing == nil {
				flushing = p.flushing
				p.flushed <- struct{}{}
			}
		case <-ticker.C:
			if !p.protocol.tick(time.Now()) {
				return
			}
		case <-p.stopping:
			p.protocol.stop()
			for more := true; more; {
				more = writeBatch()
			}
			return
		}
	}
}
