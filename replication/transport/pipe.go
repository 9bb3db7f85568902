package transport

import (
	"slices"
	"strings"
	"sync"
)

const (
	// pipePayload is what encrypted UDP leaves of DefaultMTU, so that a hosting
	// player is sent the same datagrams as one who joins.
	pipePayload = DefaultMTU - 24
	// pipeQueue is how many unread datagrams each end holds.
	pipeQueue = 4096
)

// Pipe returns the two ends of a connection within one process, for hosting and
// single-player games. Datagrams arrive at once and in order, and none is lost
// unless 4,096 are already unread. The ends may be on different goroutines.
func Pipe() (a, b Conn) {
	mu := new(sync.Mutex)
	x, y := &pipeEnd{mu: mu}, &pipeEnd{mu: mu}
	x.other, y.other = y, x
	return x, y
}

// pipeEnd is one end of a Pipe.
type pipeEnd struct {
	mu    *sync.Mutex // shared with other
	other *pipeEnd
	inbox [][]byte // those from head on are unread; none is nil
	head  int
	free  [][]byte // buffers for reuse
	held  []byte   // what Receive last returned
	err   error    // set at both ends or at neither
}

func (p *pipeEnd) Send(datagram []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return p.err
	}
	if len(datagram) > pipePayload {
		return ErrTooLarge
	}
	p.other.push(datagram)
	return nil
}

// push queues a copy of a datagram at this end, or drops it if the queue is full.
func (p *pipeEnd) push(datagram []byte) {
	unread := len(p.inbox) - p.head
	if unread == pipeQueue {
		return
	}
	if p.head > unread {
		p.inbox = slices.Delete(p.inbox, 0, p.head)
		p.head = 0
	}
	var buffer []byte
	if last := len(p.free) - 1; last >= 0 {
		buffer, p.free = p.free[last][:0], p.free[:last]
	} else {
		buffer = make([]byte, 0, pipePayload)
	}
	p.inbox = append(p.inbox, append(buffer, datagram...))
}

func (p *pipeEnd) Receive() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held != nil {
		p.free = append(p.free, p.held)
		p.held = nil
	}
	if p.head == len(p.inbox) {
		return nil, p.err
	}
	p.held = p.inbox[p.head]
	p.head++
	return p.held, nil
}

func (*pipeEnd) Info() Info {
	return Info{Transport: "pipe", Remote: "local", MaxPayload: pipePayload}
}

// InProcess marks a pipe for a client, which then knows that its server stalls when it does.
func (*pipeEnd) InProcess() {}

func (p *pipeEnd) Close(reason string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		reason = strings.ToValidUTF8(reason[:min(len(reason), MaxReason)], "")
		p.err, p.other.err = ErrClosed, &GoodbyeError{Reason: reason}
	}
	return nil
}
