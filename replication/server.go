package replication

import (
	"cmp"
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
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/internal/session"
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
	serverWorld

	inst  *plan.Instance
	world *serverworld.World
	opts  ServerOptions
	level string
	tasks taskQueue // from other goroutines

	// Players.
	handshakes session.Handshakes
	channels   []link.Channel     // of each session's link
	digest     [16]byte           // of the game's description, which a client's must equal
	peers      []*Peer            // beside world.Clients, in order of id
	received   []session.Received // the messages of the datagram being read
	fanout     fanout

	// The game's callbacks.
	onJoin  []func(*Peer)
	onLeave []func(*Peer, error)
	view    func(*Peer, *donburi.Entry) bool

	// Time.
	stopwatch  clock.Stopwatch
	tickOffset int64         // the tick that is due at time 0
	passed     time.Duration // since the last Update, up to session.MaxStall
	updating   bool
}

type (
	// side makes a server or client an ecs.Side.
	side = plan.InstanceRef
	// serverWorld lets the packages that record, inspect and host a server reach its world, with plan.Unwrap.
	serverWorld = plan.Private[*serverworld.World]
)

// serverDriver is the server's world as its instance's driver, with the way back to the server for [ServerOf].
type serverDriver struct {
	*serverworld.World
	server *Server
}

// NewServer prepares a world, which may be in use already, to serve a game. The options may be nil.
func NewServer(game *ecs.Game, world donburi.World, opts *ServerOptions) (*Server, error) {
	set, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	p, err := plan.Of(game)
	if err != nil {
		return nil, err
	}
	inst := plan.NewInstance(p, world)
	w := serverworld.New(inst, set.Workers, set.Log)
	s := &Server{
		side: inst.Ref(), serverWorld: plan.Wrap(w), inst: inst, world: w, opts: set,
		channels: session.Channels(p, true), digest: control.Digest(p.Description), tickOffset: 1,
	}
	s.fanout.init(s)
	inst.IsServer, inst.Driver = true, serverDriver{w, s}
	return s, nil
}

// ServerOf returns the server that a system or handler is running on, or false on a client.
func ServerOf(t *ecs.Tick) (*Server, bool) {
	d, ok := plan.InstanceOf(t).Driver.(serverDriver)
	return d.server, ok
}

// Listen makes the server accept clients from more listeners. They stay the caller's to close.
func (s *Server) Listen(listeners ...transport.Listener) {
	s.handshakes.Listeners = append(s.handshakes.Listeners, listeners...)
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
			_ = s.Close(session.ReasonShutDown) // it has logged what was undelivered
			return nil
		case <-timer.C:
		}
		if err := s.Update(time.Now()); err != nil {
			return err
		}
		timer.Reset(time.Until(s.stopwatch.Start.Add(s.inst.Duration(float64(s.inst.Pass.Tick + 1 - s.tickOffset)))))
	}
}

// Update reads what clients have sent, runs the ticks that are due, and sends a
// snapshot if one is. The first call runs the first tick. After a stall it makes up
// for a quarter of a second at most. It fails only once the server is closed.
func (s *Server) Update(now time.Time) error {
	if playback := s.world.Playback; playback != nil {
		return s.updatePlayback(now, playback.DueTick)
	}
	return s.update(now)
}

func (s *Server) update(now time.Time) error {
	inst := s.inst
	elapsed := s.stopwatch.Advance(now, math.MaxInt64)
	s.passed = min(elapsed-inst.Now, session.MaxStall)
	inst.BeginUpdate(elapsed)
	if s.world.Closed {
		s.acceptWaiting() // to turn newcomers away
		return ErrClosed
	}
	s.updating = true
	defer func() { s.updating = false }()
	inst.EnterStage(plan.Admitting)
	s.tasks.run()
	s.runHandshakes()
	inst.EnterStage(plan.Receiving)
	for i := 0; i < len(s.peers); i++ {
		s.peers[i].receive()
	}
	s.dismissLeavers()
	if s.runTicks(); s.world.Closed {
		s.finish()
	}
	inst.EnterStage(plan.Idle)
	return nil
}

func (s *Server) runTicks() {
	inst := s.inst
	due := s.tickOffset + int64(inst.Ticks(inst.Now)+clock.TickSlack)
	if lost := due - inst.Pass.Tick - int64(inst.Ticks(clock.MaxCatchUp)) - 1; lost > 0 {
		s.tickOffset, due = s.tickOffset-lost, due-lost
	}
	captured := false
	for inst.Pass.Tick < due && !s.world.Closed {
		s.tick()
		// Of several snapshots in one Update only the last is worth sending, and only a subscriber
		// has a use for the others. Leaving them out lets an overloaded server catch up.
		snapshot := inst.LastSnapshotAt(inst.Pass.Tick)
		last := snapshot == inst.LastSnapshotAt(due)
		if snapshot > s.world.Store.Now() && (last || len(s.world.Subscribers) > 0) && !s.world.Closed {
			inst.EnterStage(plan.Capturing)
			s.world.Capture()
			inst.EnterStage(plan.Sending)
			s.fanout.spread(last)
			for _, subscriber := range s.world.Subscribers {
				subscriber.OnSnapshot()
			}
			s.world.RemoveShortLived()
			s.disownStrays()
			captured = true
		}
	}
	if !captured {
		inst.EnterStage(plan.Sending)
		s.fanout.nudge()
	}
}

func (s *Server) tick() {
	inst := s.inst
	inst.EnterStage(plan.Applying)
	s.world.Adopt()
	s.world.ClearDeadReferences()
	for i := 0; i < len(s.peers); i++ {
		s.world.Reading = s.peers[i].client.Sender
		s.peers[i].client.Uplink.Apply(inst.Pass.Tick + 1)
	}
	inst.EnterStage(plan.Ticking)
	if s.world.Reading = nil; !inst.Paused {
		s.world.Simulate()
	}
	inst.RunSystems(plan.Pass{Tick: inst.Pass.Tick + 1, Seconds: inst.Seconds()})
	if playback := s.world.Playback; playback != nil {
		playback.AfterTick(inst.Pass.Tick)
	}
	s.world.Attachments.Solve()
}

// Tick returns the number of the last tick that has run, as [ecs.Tick.Number] counts.
func (s *Server) Tick() int64 { return s.inst.Pass.Tick }

// World returns the server's world.
func (s *Server) World() donburi.World { return s.inst.World }

// Spawn creates a replicated entity from a kind, components, or both. The owner may be nil.
// The entity is despawned when its owner leaves, or at the next snapshot if that has left already, unless its kind is [ecs.OutlivesOwner].
func (s *Server) Spawn(owner *Peer, components ...donburi.IComponentType) *donburi.Entry {
	if owner == nil {
		return s.world.Spawn(components, 0, 0)
	}
	return s.world.Spawn(components, owner.client.ID, 0)
}

// Despawn removes an entity. Unlike donburi's Remove, it lets clients see one of an [ecs.Reliable] kind that has yet to be sent.
func (s *Server) Despawn(e *donburi.Entry) { s.world.Despawn(e) }

// Entry returns the entity with a network id.
func (s *Server) Entry(id ecs.NetID) (*donburi.Entry, bool) { return s.world.Entry(uint32(id)) }

// OnJoin adds a callback for each player who has been admitted.
func (s *Server) OnJoin(f func(*Peer)) { s.onJoin = append(s.onJoin, f) }

// OnLeave adds a callback for each player who has gone for good, with the reason.
// The entities that the player still owns afterwards are despawned, but for those of a kind that is [ecs.OutlivesOwner].
func (s *Server) OnLeave(f func(p *Peer, why error)) { s.onLeave = append(s.onLeave, f) }

// Peers yields the players in the order in which they joined, those waiting to resume included.
func (s *Server) Peers() iter.Seq[*Peer] { return slices.Values(slices.Clone(s.peers)) }

// Peer returns the player with an id.
func (s *Server) Peer(id ecs.PeerID) (*Peer, bool) {
	i, ok := slices.BinarySearchFunc(s.peers, id, func(p *Peer, id ecs.PeerID) int { return cmp.Compare(p.ID(), id) })
	if !ok {
		return nil, false
	}
	return s.peers[i], true
}

// Faults lists the fields whose values could not travel as they were.
func (s *Server) Faults() []codec.Fault { return schema.Faults[codec.Fault](&s.world.Env) }

// Close says goodbye to every client, with a reason, and calls OnLeave for each: at once,
// or from a system or callback, before that Update returns. The error matches
// [ErrUndelivered] if reliable messages were still on their way.
func (s *Server) Close(reason string) (err error) {
	if s.world.Closed {
		return nil
	}
	s.world.Closed = true
	s.tasks.close()
	s.handshakes.ClosePending(reason)
	s.acceptWaiting()
	for _, p := range s.peers {
		if p.end(reason, fmt.Errorf("%w: %s", ErrClosed, reason)); p.unconfirmed() > 0 {
			err = errors.Join(err, fmt.Errorf("%w: %d to peer %d", ErrUndelivered, p.unconfirmed(), p.client.ID))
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
	for _, subscriber := range s.world.Subscribers {
		subscriber.OnClose()
	}
	s.inst.EnterStage(plan.Closed)
}
