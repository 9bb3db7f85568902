package udp

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// timerInterval is the resolution of the protocol's timers.
	timerInterval = 100 * time.Millisecond
	// maxReadFailures is how many reads may fail in a row before the next one waits. Errors about one datagram do not count.
	maxReadFailures = 1000
)

// An endpoint is a [client] or a [server]. It sends through a [sendScheduler] for each writer.
type endpoint interface {
	// receive handles an untrusted datagram. It may overwrite it, and does not keep it.
	receive(now time.Time, from route, datagram []byte)
	// runTimers returns false once the socket is no longer needed.
	runTimers(now time.Time) bool
	// stop ends every connection and schedules their last datagrams.
	stop()
}

// A socketLoop drives an endpoint from a socket and the clock, with one goroutine that reads, a timer, and one or more writers.
type socketLoop struct {
	socket   socket // the first writer's, which is also read
	endpoint endpoint
	writers  []*writer
	stopping atomic.Bool

	timerMu sync.Mutex // held while the timers run, and while the endpoint stops
	timer   *time.Timer

	done     chan struct{} // closed after the sockets, when all goroutines have finished
	closeErr error         // set before done
}

func startSocketLoop(e endpoint, writers ...*writer) *socketLoop {
	l := &socketLoop{socket: writers[0].socket, endpoint: e, writers: writers, done: make(chan struct{})}
	l.timerMu.Lock()
	defer l.timerMu.Unlock()
	l.timer = time.AfterFunc(timerInterval, l.runTimers)
	go func() {
		defer close(l.done)
		var reader sync.WaitGroup
		reader.Go(l.readLoop)
		for _, w := range writers {
			<-w.done
			l.closeErr = errors.Join(l.closeErr, w.socket.Close())
		}
		reader.Wait()
	}()
	return l
}

// stop ends the endpoint's connections, and asks the writers to send what is left and close the socket. It does not wait for that.
func (l *socketLoop) stop() {
	l.timerMu.Lock()
	defer l.timerMu.Unlock()
	if l.stopping.Load() {
		return
	}
	l.timer.Stop()
	l.endpoint.stop()
	l.stopWriters()
}

func (l *socketLoop) stopWriters() {
	l.stopping.Store(true)
	for _, w := range l.writers {
		w.stop()
	}
}

// flush waits until every scheduled datagram has been written, or the socket is closed.
func (l *socketLoop) flush() {
	for _, w := range l.writers {
		w.flush()
	}
}

func (l *socketLoop) runTimers() {
	l.timerMu.Lock()
	defer l.timerMu.Unlock()
	switch {
	case l.stopping.Load():
	case l.endpoint.runTimers(time.Now()):
		l.timer.Reset(timerInterval)
	default:
		l.stopWriters()
	}
}

func (l *socketLoop) readLoop() {
	failures := 0
	for {
		packets, err := l.socket.read()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil || isDatagramError(err) {
			failures = 0
		} else {
			failures++
		}
		if failures > maxReadFailures {
			// The socket itself is broken. Unless it recovers, its connections time out.
			time.Sleep(timerInterval)
		}
		now := time.Now()
		for _, packet := range packets {
			l.endpoint.receive(now, packet.route, packet.data)
		}
	}
}
