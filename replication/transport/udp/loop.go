package udp

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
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
// reads, one that writes, and a timer.
type socketLoop struct {
	socket    socket
	endpoint  endpoint
	scheduler *sendScheduler

	// The writer waits for the scheduler's signal alone, which is cheaper than a select. It then reads these requests.
	flushing, stopping atomic.Bool

	flushMu sync.Mutex    // lets one flush wait at a time
	flushed chan struct{} // the writer's answer to it

	timerMu sync.Mutex // held while the timers run, and while the endpoint stops
	timer   *time.Timer

	done     chan struct{} // closed after the socket, when both goroutines have finished
	closeErr error         // set before done
}

func startSocketLoop(s socket, e endpoint, scheduler *sendScheduler) *socketLoop {
	l := &socketLoop{socket: s, endpoint: e, scheduler: scheduler, flushed: make(chan struct{}), done: make(chan struct{})}
	l.timerMu.Lock()
	defer l.timerMu.Unlock()
	l.timer = time.AfterFunc(timerInterval, l.runTimers)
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

// stop ends the endpoint's connections, and asks the writer to send what is left and close the socket. It does not wait for that.
func (l *socketLoop) stop() {
	l.timerMu.Lock()
	defer l.timerMu.Unlock()
	if l.stopping.Load() {
		return
	}
	l.timer.Stop()
	l.endpoint.stop()
	l.stopWriter()
}

func (l *socketLoop) stopWriter() {
	_ = l.socket.SetWriteDeadline(time.Now().Add(flushTimeout)) // fails only if already closed
	l.stopping.Store(true)
	netutil.Signal(l.scheduler.wake)
}

// flush waits until every scheduled datagram has been written, or the socket is closed.
func (l *socketLoop) flush() {
	l.flushMu.Lock()
	defer l.flushMu.Unlock()
	l.flushing.Store(true)
	netutil.Signal(l.scheduler.wake)
	select {
	case <-l.flushed:
	case <-l.done:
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
		l.stopWriter()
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
	for stopping := false; !stopping; {
		<-l.scheduler.wake
		stopping = l.stopping.Load()
		flushing := l.flushing.Swap(false)
		for n := l.scheduler.fill(batch); n > 0; n = l.scheduler.fill(batch) {
			l.socket.write(batch[:n])
		}
		if flushing {
			l.flushed <- struct{}{}
		}
	}
}
