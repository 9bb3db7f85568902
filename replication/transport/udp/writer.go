package udp

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

// flushTimeout limits how long the final writes may block when the socket closes.
const flushTimeout = time.Second

// A writer is a goroutine that sends the datagrams of one scheduler, through a socket that no other writer uses.
type writer struct {
	socket    socket
	scheduler *sendScheduler

	// It waits for the scheduler's signal alone, which is cheaper than a select. It then reads these requests.
	flushing, stopping atomic.Bool

	flushMu sync.Mutex    // lets one flush wait at a time
	flushed chan struct{} // the answer to it
	done    chan struct{} // closed after its last write
}

func startWriter(s socket, scheduler *sendScheduler) *writer {
	w := &writer{socket: s, scheduler: scheduler, flushed: make(chan struct{}), done: make(chan struct{})}
	go w.run()
	return w
}

func (w *writer) run() {
	defer close(w.done)
	batch := make([]packet, w.socket.batchSize())
	for stopping := false; !stopping; {
		<-w.scheduler.wake
		stopping = w.stopping.Load()
		flushing := w.flushing.Swap(false)
		for n := w.scheduler.fill(batch); n > 0; n = w.scheduler.fill(batch) {
			w.socket.write(batch[:n])
		}
		if flushing {
			w.flushed <- struct{}{}
		}
	}
}

// flush waits until every scheduled datagram has been written, or the writer has stopped.
func (w *writer) flush() {
	w.flushMu.Lock()
	defer w.flushMu.Unlock()
	w.flushing.Store(true)
	netutil.Signal(w.scheduler.wake)
	select {
	case <-w.flushed:
	case <-w.done:
	}
}

// stop asks the writer to send what is left, and then to end. It does not wait for that.
func (w *writer) stop() {
	_ = w.socket.SetWriteDeadline(time.Now().Add(flushTimeout)) // fails only if already closed
	w.stopping.Store(true)
	netutil.Signal(w.scheduler.wake)
}
