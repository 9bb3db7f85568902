package replication

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

const (
	// silence is how long a client may say nothing before it is sent only one datagram in as long again.
	silence = 2 * time.Second
	// share is how many peers a worker takes at a time.
	share = 16
)

// SetView sets the game's own rule for which entities each player is sent. At every
// snapshot it is asked about each entity that systems.Nearby and systems.Group would let
// through, and must not change the world. A player always sees its own entities, and resources.
func (s *Server) SetView(sees func(p *Peer, e *donburi.Entry) bool) { s.view = sees }

// Watch makes the player see some entities and what is near them, as an observer. It replaces the last call's.
func (p *Peer) Watch(entities ...donburi.Entity) { p.watched = append(p.watched[:0], entities...) }

// fanout gives each peer its view of a snapshot.
type fanout struct {
	server  *Server
	workers []*worker
	asking  *Peer                     // whose view is being looked for
	rule    func(*donburi.Entry) bool // the game's, for that peer; made once, since it escapes
	done    sync.WaitGroup
	taken   atomic.Int64 // peers

	// The snapshot under way.
	everything []plan.VisibleMask
	selects    bool // peers see less than everything
	looked     bool // and it is known what
	sends      bool
}

type worker struct {
	index    int
	coder    *snapshot.Encoder
	datagram bitio.Writer
	run      func()
}

func (f *fanout) init(s *Server) {
	f.server = s
	f.rule = func(e *donburi.Entry) bool { return s.view(f.asking, e) }
	for i := range s.opts.Workers {
		w := &worker{index: i, coder: s.world.Store.NewEncoder(i == 0 && !s.opts.FixedCodes)}
		w.run = func() {
			defer f.done.Done()
			f.work(w)
		}
		f.workers = append(f.workers, w)
	}
}

// spread takes the snapshot that has just been captured to every peer, and sends it if asked to.
func (f *fanout) spread(send bool) {
	s := f.server
	f.selects, f.looked, f.sends = s.inst.HasInterestRules || s.view != nil, s.view != nil, send
	if f.selects {
		f.look()
	} else {
		f.everything = s.world.Store.AllVisible(f.everything[:0])
	}
	f.taken.Store(0)
	for _, w := range f.workers[1:min(len(f.workers), len(s.peers)/share+1)] {
		f.done.Add(1)
		go w.run()
	}
	f.work(f.workers[0])
	f.done.Wait()
}

// look does the part of selecting that needs the world or the game's code.
func (f *fanout) look() {
	s := f.server
	s.world.Interest.Rebuild(s.world.IndexLimit())
	for _, p := range s.peers {
		if p.client.Viewer.Prepare(p.watched); f.looked && !p.client.Paused {
			f.asking = p
			p.client.Viewer.Select(0, f.rule)
		}
	}
	f.asking = nil
}

func (f *fanout) work(w *worker) {
	peers := f.server.peers
	for end := int(f.taken.Add(share)); end-share < len(peers); end = int(f.taken.Add(share)) {
		for _, p := range peers[end-share : min(end, len(peers))] {
			f.serve(p, w)
		}
	}
}

func (f *fanout) serve(p *Peer, w *worker) {
	store := f.server.world.Store
	p.client.Link.UseWriter(&w.datagram)
	if !p.client.Paused {
		p.client.Sender.Advance(f.sights(p, w), w.coder)
		p.client.Advanced = store.Now()
		p.client.Outbox.Release(store.Now(), store.Has)
	}
	switch {
	case !f.sends:
	case p.client.Paused:
		f.flush(p, nil)
	default:
		f.flush(p, func() { p.client.Sender.Send(w.coder) })
	}
}

func (f *fanout) sights(p *Peer, w *worker) []plan.VisibleMask {
	if !f.selects {
		return f.everything
	}
	if !f.looked {
		p.client.Viewer.Select(w.index, nil)
	}
	if f.server.inst.HasInterestRules && p.client.Sender.Weight == nil {
		p.client.Sender.Weight = p.client.Viewer.Weight
	}
	return p.client.Viewer.Visible()
}

// nudge sends the messages that should not wait for the next snapshot.
func (f *fanout) nudge() {
	for _, p := range f.server.peers {
		if p.client.MessagesDue(f.server.inst.Now, f.server.inst.SendRate) {
			f.flush(p, nil)
		}
	}
}

func (f *fanout) flush(p *Peer, state func()) {
	s := f.server
	if now := s.inst.Now; p.client.Conn != nil && (now-p.heardAt <= silence || now-p.client.FlushedAt >= silence) {
		p.client.Flush(now, time.Second/time.Duration(s.inst.SendRate), s.opts.Budget, state)
	}
}
