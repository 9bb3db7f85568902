package replication

import (
	"slices"
	"time"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/replication/internal/notice"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/source"
)

// silence is how long a client may say nothing before it is sent only one datagram in as long again.
const silence = 2 * time.Second

// SetView sets the rule for which entities each player is sent. It is asked about
// every pair at every snapshot, and must not change the world. A player always
// sees its own entities, and resources. With a nil rule everyone sees everything.
func (s *Server) SetView(sees func(p *Peer, e *donburi.Entry) bool) { s.view = sees }

// ChangeLevel despawns every replicated entity, but for resources and those that
// have one of the components to keep. Each client removes all that it has, hears
// the name in OnLevel, and only then is sent the new world and later messages.
func (s *Server) ChangeLevel(name string, keep ...donburi.IComponentType) {
	s.level = name
	s.source.Adopt()
	s.source.Each(func(e *donburi.Entry, _ *plan.Meta) {
		if !s.isResource(e) && !slices.ContainsFunc(keep, e.HasComponent) {
			e.Remove()
		}
	})
	for _, p := range s.peers {
		p.sender.Reset()
		p.inbox.Close()
		p.pauseUntil(new(s.levelNotice()))
	}
}

// Level returns the name that ChangeLevel was last given.
func (s *Server) Level() string { return s.level }

func (s *Server) levelNotice() notice.Level {
	return notice.Level{Name: s.level, Floor: s.source.Store.Now() + 1}
}

func (s *Server) isResource(e *donburi.Entry) bool {
	c := s.site.Lookup(e.Archetype().ComponentTypes()[0]).Component
	return c != nil && c.Resource
}

// capture takes a snapshot, and works out what each client needs of it.
func (s *Server) capture() {
	s.source.Capture()
	if s.view == nil {
		s.sights = s.source.Store.Everything(s.sights[:0])
	}
	for _, p := range s.peers {
		if p.paused {
			continue
		}
		if s.view != nil {
			s.look(p)
		}
		p.sender.Advance(s.sights)
		p.advanced = s.source.Store.Now()
		p.outbox.Release(s.source.Store.Now(), s.source.Store.Has)
	}
}

func (s *Server) look(p *Peer) {
	s.sights = s.sights[:0]
	s.source.Each(func(e *donburi.Entry, m *plan.Meta) {
		if s.source.Store.Has(m.ID) && (m.Owner == p.id || s.isResource(e) || s.view(p, e)) {
			s.sights = snapshot.See(s.sights, snapshot.Index(m.ID))
		}
	})
}

// send flushes every connection that is due, with the newest snapshot if that is fresh.
func (s *Server) send(fresh bool) {
	now, interval := s.site.Now, time.Second/time.Duration(s.site.SendRate)
	for _, p := range s.peers {
		switch {
		case p.conn == nil, now-p.heardAt > silence && now-p.flushedAt < silence:
		case fresh && !p.paused:
			p.flush(now, interval, s.opts.Budget, p.sender.Send)
		case fresh || p.impatient(now, s.site.SendRate):
			p.flush(now, interval, s.opts.Budget, nil)
		}
	}
}

// sendGhost tells of an entity that has gone whoever saw it and may have missed it.
func (s *Server) sendGhost(e *snapshot.Whole, ticks int64) {
	var ghost *notice.Ghost
	for _, p := range s.peers {
		if standing := p.sender.Standing(e.ID); !standing.Sees || standing.Holds || e.Key != 0 && e.Owner == p.id ||
			p.link.Backlog(notice.Channel) > maxNotices/2 {
			continue
		}
		if ghost == nil {
			ghost = &notice.Ghost{Entity: e.Bytes(), Ticks: ticks}
		}
		notice.Send(p.link, ghost)
	}
}

// serverDriver is the server as its systems need it.
type serverDriver struct {
	*source.Source
	server *Server
}

func (serverDriver) Touch(*plan.Meta)                                 {}
func (serverDriver) Interact(*plan.Meta)                              {}
func (serverDriver) Confirmed(*plan.Meta, *plan.Part, unsafe.Pointer) {}

func (d serverDriver) Serves(peer uint32) bool {
	p := d.server.byID[peer]
	return p != nil && !p.paused && p.advanced == d.Store.Now()
}

func (d serverDriver) Sees(peer, id uint32) bool {
	p := d.server.byID[peer]
	return p != nil && p.sender.Standing(id).Sees
}

func (d serverDriver) EnterShared() {
	for _, p := range d.server.peers {
		p.inbox.Watch()
	}
}

func (d serverDriver) LeaveShared() {
	for _, p := range d.server.peers {
		p.inbox.Undo()
	}
}
