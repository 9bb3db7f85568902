package udp

import (
	"errors"
	"net"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

const (
	// timerInterval is the resolution of the protocol's timers.
	timerInterval = 100 * time.Millisecond
	// flushTimeout limits how long the final writes may block when the socket closes.
	flushTimeout = time.Second
	// maxReadFailures is how many reads may fail in a row before the next one waits.
	maxReadFailures = 1000
)

// An endpoint is a [client] or a [server]. It sends through its [sendScheduler].
type endpoint interface {
	// receive handles an untrusted datagram. It may overwrite it, and does not keep it.
	receive(now time.Time, from route, datagram []byte)
	// runTimers returns false once the socket is no longer needed.
	runTimers(now time.Time) bool
	// stop ends every connection and schedules their last datagrams.
	stop()
}

// A socketLoop drives an endpoint from a socket and the clock, with one goroutine that
// reads and one that writes.
type socketLoop struct {
	socket    socket
	endpoint  endpoint
	scheduler *sendScheduler

	flushing, flushed chan struct{} // a request and its answer; unbuffered, as the writer serves one at a time

	stopOnce sync.Once
	stopping chan struct{}
	done     chan struct{} // closed after the socket, when both goroutines have finished
	closeErr error         // set before done
}

func startSocketLoop(s socket, e endpoint, scheduler *sendScheduler) *socketLoop {
	l := &socketLoop{socket: s, endpoint: e, scheduler: scheduler, stopping: make(chan struct{}), done: make(chan struct{})}
	l.flushing, l.flushed = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(l.done)
		var reader sync.WaitGroup
		reader.Go(l.readLoop)
		l.writeLoop()
		l.closeErr = s.Close()
		reader.Wait()
	}()
	return l
}

// stop asks the loop to send what is left and close the socket. It does not wait.
func (l *socketLoop) stop() {
	l.stopOnce.Do(func() {
		_ = l.socket.SetWriteDeadline(time.Now().Add(flushTimeout)) // fails only if already closed
		close(l.stopping)
	})
}

// flush waits until every scheduled datagram has been written, or the socket is closed.
func (l *socketLoop) flush() {
	select {
	case l.flushing <- struct{}{}:
		select {
		case <-l.flushed:
		case <-l.done:
		}
	case <-l.done:
	}
}

func (l *socketLoop) readLoop() {
	failures := 0
	for {
		packets, err := l.socket.read()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		// Most errors are about one datagram, which anyone may have sent. If the
		// socket itself is broken, its connections time out.
		if err == nil {
			failures = 0
		} else {
			failures++
		}
		if failures > maxReadFailures {
			time.Sleep(timerInterval)
		}
		now := time.Now()
		for _, packet := range packets {
			l.endpoint.receive(now, packet.route, packet.data)
		}
	}
}

func (l *socketLoop) writeLoop() {
	batch := make([]packet, l.socket.batchSize())
	writeBatch := func() (more bool) {
		n := l.scheduler.fill(batch)
		l.socket.write(batch[:n])
		return n == len(batch)
	}
	ticker := time.NewTicker(timerInterval)
	defer ticker.Stop()
	flushing := l.flushing // nil while a flush waits
	for {
		select {
		case <-flushing:
			flushing = nil
			netutil.Signal(l.scheduler.wake)
		case <-l.scheduler.wake:
			// One batch at a time, so that steady traffic does not starve the timers.
			if writeBatch() {
				netutil.Signal(l.scheduler.wake)
			} else if flushing == nil {
				flushing = l.flushing
				l.flushed <- struct{}{}
			}
		case <-ticker.C:
			if !l.endpoint.runTimers(time.Now()) {
				return
			}
		case <-l.stopping:
			l.endpoint.stop()
			for more := true; more; {
				more = writeBatch()
			}
			return
		}
	}
}
