package replication

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/internal/uplink"
	"github.com/oyako-net/oyako/replication/transport"
)

// Server runs a game's ticks on a world, and replicates it to its clients.
//
// It replicates every entity that has a declared component or kind, however it
// was created, unless that is tagged [ecs.Local].
//
// It belongs, with its world and its peers, to the goroutine that calls Update or Run. Others reach it through [Server.Do].
type Server struct {
	side
	site    *plan.Site
	opts    ServerOptions
	source  *serverworld.Source
	clerk   message.Clerk
	door    door
	errands errands

	peers  []*Peer // by id
	byID   map[uint32]*Peer
	lastID uint32
	level  string

	onJoin  []func(*Peer)
	onLeave []func(*Peer, error)
	view    func(*Peer, *donburi.Entry) bool
	fanout  fanout
	arrived []arrival // the messages of the datagram being read

	watch            stopwatch
	offset           int64         // the tick that is due at time 0
	passed           time.Duration // since the last Update, up to maxStall
	updating, closed bool
}

// NewServer prepares a world, which may be in use already, to serve a game. The options may be nil.
func NewServer(game *ecs.Game, world donburi.World, opts *ServerOptions) (*Server, error) {
	set, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	site, err := plan.Open(game)(world)
	if err != nil {
		return nil, err
	}
	s := &Server{side: plan.Behind(site), site: site, opts: set, byID: map[uint32]*Peer{}, offset: 1}
	s.source = serverworld.New(site, set.Log)
	s.source.Inbox, s.source.Gone, s.source.Env.OnFault = s.inbox, s.sendGhost, logFaults(set.Log)
	s.fanout.init(s)
	s.clerk = message.Clerk{Site: site, Env: &s.source.Env}
	site.IsServer, site.Driver = true, serverDriver{s.source, s}
	s.door = door{channels: channelsOf(site), digest: control.Digest(site.Description)}
	return s, nil
}

// ServerOf returns the server that a system or handler is running on, or false on a client.
func ServerOf(t *ecs.Tick) (*Server, bool) {
	d, ok := plan.Open(t).Driver.(serverDriver)
	return d.server, ok
}

// Listen makes the server accept clients from more listeners. They stay the caller's to close.
func (s *Server) Listen(listeners ...transport.Listener) {
	s.door.listeners = append(s.door.listeners, listeners...)
}

// Connect returns a connection to this server from within the process, for a
// player who hosts or plays alone. Give it to [NewClient], with a world of its own.
func (s *Server) Connect() transport.Conn {
	near, far := transport.Pipe()
	s.Accept(far)
	return near
}

// Run calls Update at every tick until ctx is done; then it closes the server and
// returns nil. If the game closes the server first, it returns [ErrClosed].
func (s *Server) Run(ctx context.Context, listeners ...transport.Listener) error {
	s.Listen(listeners...)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			_ = s.Close(shutDown) // it has logged what was undelivered
			return nil
		case <-timer.C:
		}
		if err := s.Update(time.Now()); err != nil {
			return err
		}
		timer.Reset(time.Until(s.watch.start.Add(s.site.Duration(float64(s.site.Step.Tick + 1 - s.offset)))))
	}
}

// Update reads what clients have sent, runs the ticks that are due, and sends a
// snapshot if one is. The first call runs the first tick. After a stall it makes up
// for a quarter of a second at most. It fails only once the server is closed.
func (s *Server) Update(now time.Time) error {
	site, before := s.site, s.site.Now
	site.Now = s.watch.at(now, math.MaxInt64)
	s.passed = min(site.Now-before, maxStall)
	if site.Upkeep(); s.closed {
		s.acceptWaiting() // to turn newcomers away
		return ErrClosed
	}
	s.updating = true
	defer func() { s.updating = false }()
	site.Enter(plan.Admitting)
	s.errands.run()
	s.answerDoor()
	site.Enter(plan.Receiving)
	for i := 0; i < len(s.peers); i++ {
		s.peers[i].receive()
	}
	s.dismissLeavers()
	if s.runTicks(); s.closed {
		s.finish()
	}
	site.Enter(plan.Idle)
	return nil
}

func (s *Server) runTicks() {
	site := s.site
	due := s.offset + int64(site.Ticks(site.Now)+tickSlack)
	if lost := due - site.Step.Tick - int64(site.Ticks(maxCatchUp)) - 1; lost > 0 {
		s.offset, due = s.offset-lost, due-lost
	}
	captured := false
	for site.Step.Tick < due && !s.closed {
		s.tick()
		// Of several snapshots in one Update only the last is worth sending, and only a witness
		// has a use for the others. Leaving them out lets an overloaded server catch up.
		snapshot := site.SnapshotBy(site.Step.Tick)
		last := snapshot == site.SnapshotBy(due)
		if snapshot > s.source.Store.Now() && (last || len(site.Witnesses) > 0) && !s.closed {
			site.Enter(plan.Capturing)
			s.source.Capture()
			site.Enter(plan.Sending)
			s.fanout.spread(last)
			for _, w := range site.Witnesses {
				w.Captured()
			}
			s.source.Bury()
			s.disownStrays()
			captured = true
		}
	}
	if !captured {
		site.Enter(plan.Sending)
		s.fanout.nudge()
	}
}

func (s *Server) tick() {
	site := s.site
	site.Enter(plan.Applying)
	s.source.Adopt()
	s.source.Unlink()
	for i := 0; i < len(s.peers); i++ {
		s.source.Asker = s.peers[i].sender
		s.peers[i].inbox.Apply(site.Step.Tick + 1)
	}
	site.Enter(plan.Ticking)
	if s.source.Asker = nil; !site.Paused {
		s.source.Simulate()
	}
	site.Run(plan.Step{Tick: site.Step.Tick + 1, Seconds: site.Seconds()})
	s.source.Carry()
}

func (s *Server) inbox(id uint32) *uplink.Inbox {
	if p := s.byID[id]; p != nil {
		return p.inbox
	}
	return nil
}

// Tick returns the number of the last tick that has run, as [ecs.Tick.Number] counts.
func (s *Server) Tick() int64 { return s.site.Step.Tick }

// World returns the server's world.
func (s *Server) World() donburi.World { return s.site.World }

// Spawn creates a replicated entity from a kind, components, or both. The owner may be nil.
// The entity is despawned when its owner leaves, or at the next snapshot if that has left already, unless its kind is [ecs.OutlivesOwner].
func (s *Server) Spawn(owner *Peer, components ...donburi.IComponentType) *donburi.Entry {
	if owner == nil {
		return s.source.Spawn(components, 0, 0)
	}
	return s.source.Spawn(components, owner.id, 0)
}

// Despawn removes an entity. Unlike donburi's Remove, it lets clients see one of an [ecs.Reliable] kind that has yet to be sent.
func (s *Server) Despawn(e *donburi.Entry) { s.source.Despawn(e) }

// Entry returns the entity with a network id.
func (s *Server) Entry(id ecs.NetID) (*donburi.Entry, bool) { return s.source.Entry(uint32(id)) }

// OnJoin adds a callback for each player who has been admitted.
func (s *Server) OnJoin(f func(*Peer)) { s.onJoin = append(s.onJoin, f) }

// OnLeave adds a callback for each player who has gone for good, with the reason.
// The entities that the player still owns afterwards are despawned, but for those of a kind that is [ecs.OutlivesOwner].
func (s *Server) OnLeave(f func(p *Peer, why error)) { s.onLeave = append(s.onLeave, f) }

// Peers yields the players in the order in which they joined, those waiting to resume included.
func (s *Server) Peers() iter.Seq[*Peer] { return slices.Values(slices.Clone(s.peers)) }

// Peer returns the player with an id.
func (s *Server) Peer(id ecs.PeerID) (*Peer, bool) {
	p, ok := s.byID[uint32(id)]
	return p, ok
}

// Faults lists the fields whose values could not travel as they were.
func (s *Server) Faults() []codec.Fault { return schema.Faults[codec.Fault](&s.source.Env) }

// Close says goodbye to every client, with a reason, and calls OnLeave for each: at once,
// or from a system or callback, before that Update returns. The error matches
// [ErrUndelivered] if reliable messages were still on their way.
func (s *Server) Close(reason string) (err error) {
	if s.closed {
		return nil
	}
	s.closed, s.source.Closed = true, true
	s.errands.close()
	s.door.close(reason)
	s.acceptWaiting()
	for _, p := range s.peers {
		if p.end(reason, fmt.Errorf("%w: %s", ErrClosed, reason)); p.unconfirmed() > 0 {
			err = errors.Join(err, fmt.Errorf("%w: %d to peer %d", ErrUndelivered, p.unconfirmed(), p.id))
		}
	}
	if !s.updating {
		s.finish()
	}
	return err
}

// finish ends a server that has been closed.
func (s *Server) finish() {
	s.dismissLeavers()
	for _, w := range s.site.Witnesses {
		if w, ok := w.(plan.LevelWitness); ok {
			w.Closed()
		}
	}
	s.site.Enter(plan.Closed)
}
