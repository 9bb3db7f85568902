package transport

import (
	"sync"

	"github.com/oyako-net/oyako/replication/internal/netutil"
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
	p := new(pipe)
	x, y := &p.a, &p.b
	x.mu, y.mu = &p.mu, &p.mu
	x.other, y.other = y, x
	x.inbox.BufferSize, y.inbox.BufferSize = pipePayload, pipePayload
	return x, y
}

// pipe keeps both ends and their lock together in memory, since Send touches all three.
type pipe struct {
	a  pipeEnd
	mu sync.Mutex
	b  pipeEnd
}

// pipeEnd is one end of a Pipe.
type pipeEnd struct {
	mu    *sync.Mutex // shared with other
	other *pipeEnd
	inbox netutil.Queue[struct{}]
	err   error // set at both ends or at neither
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
	if p.other.inbox.Len() < pipeQueue {
		p.other.inbox.Push(struct{}{}, datagram)
	}
	return nil
}

func (p *pipeEnd) Receive() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if datagram := p.inbox.Pop(); datagram != nil {
		return datagram, nil
	}
	return nil, p.err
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
		p.err, p.other.err = ErrClosed, &GoodbyeError{Reason: netutil.TruncateUTF8(reason, MaxReason)}
	}
	return nil
}
