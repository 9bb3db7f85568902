// Package serverworld is the server's side of a world: it finds the entities to
// replicate, gives them ids, and captures them into a snapshot store.
package serverworld

import (
	"log/slog"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/internal/systems/interest"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/transport"
)

// World is the replicated entities of a server's world.
type World struct {
	Env         schema.Env
	Store       *snapshot.Store
	Attachments *attach.Solver
	Interest    *interest.Index
	Dispatcher  message.Dispatcher

	// Clients are the admitted players, in order of id.
	Clients []*Client
	// LastPeerID is the id that the latest of them was given.
	LastPeerID uint32
	// Admitting is the connection that ServerOptions.Admit is being asked about, or nil.
	Admitting transport.Conn
	// Subscribers hear of all that the server makes public.
	Subscribers []*Subscriber
	// Playback is nil unless the server shows a recording or another server's game.
	Playback *Playback
	// Reading is the client whose references are being read, or nil. It may name only what it has been sent.
	Reading *snapshot.Sender
	// Orphans says that a capture has met an entity whose owner is no peer.
	Orphans bool
	// Closed says that the world is no longer the server's.
	Closed bool

	inst       *plan.Instance
	log        *slog.Logger
	clients    map[uint32]*Client // Clients, by id
	shapes     *snapshot.Shapes
	sampler    *interp.Sampler
	entities   []*entity // by index
	tables     []*table  // by archetype
	teleported []*entity
	shortLived []donburi.Entity // to be removed once they have been captured
	busy       bool             // capturing, so the world must keep its shape
	full       bool
	dangling   *bool // a reference may have lost its target; the world holds on to this, and not to the source

	rows, row, initial delta.Row // scratch
	rowsFor            *snapshot.Shape
	pointers           [chunk]*schema.Value
}

// entity is what the server keeps for an index.
type entity struct {
	id         uint32 // 0 while the index is free
	entity     donburi.Entity
	entry      *donburi.Entry // for its components alone: looking up a former entity of its slot makes it pass for that
	meta       *plan.Meta
	born       int64
	epochs     uint32
	owner      uint32 // as of the last row that was completed
	teleported bool

	reckoners []*deadreckon.DeadReckoner
	rewind    *interp.RewindHistory // if it is lag-compensated
	full      *snapshot.FullEntity  // as last captured, if its kind is reliable
}

// New returns a world that has taken no snapshot. Workers is how many goroutines may select for its clients at once.
func New(inst *plan.Instance, workers int, log *slog.Logger) *World {
	s := &World{inst: inst, log: log, clients: map[uint32]*Client{}, shapes: snapshot.NewShapes(inst.Plan), dangling: watchRemovals(inst.World)}
	s.Store, s.sampler = snapshot.NewStore(s.shapes, 0), interp.NewSampler(inst.Plan, &s.Env)
	s.Attachments = attach.NewSolver(inst)
	s.Interest = interest.NewIndex(inst, workers)
	s.Dispatcher = message.Dispatcher{Instance: inst, Env: &s.Env, Log: log}
	s.Env.LogFaults(log)
	s.Store.Initial, s.Store.Gone = s.captureInitial, s.forget
	s.Env.ToWire, s.Env.FromWire = s.toWire, s.fromWire
	s.completeKinds()
	return s
}

// Entry returns the live entity with an id.
func (s *World) Entry(id uint32) (*donburi.Entry, bool) {
	i := int(plan.Index(id))
	if id == 0 || i >= len(s.entities) || s.entities[i].id != id || !s.inst.World.Valid(s.entities[i].entity) {
		return nil, false
	}
	return s.inst.World.Entry(s.entities[i].entity), true
}

// IndexLimit returns a number that every entity's index is below.
func (s *World) IndexLimit() int { return len(s.entities) }

// Each visits the live entities in order of index.
func (s *World) Each(do func(*donburi.Entry, *plan.Meta)) {
	for i := 0; i < len(s.entities); i++ {
		if e := s.entities[i]; e.id != 0 && s.inst.World.Valid(e.entity) {
			do(s.inst.World.Entry(e.entity), e.meta)
		}
	}
}

func (s *World) toWire(local uint64) uint32 {
	e, ok := plan.Entry(s.inst.World, donburi.Entity(local))
	if !ok {
		if donburi.Entity(local) != donburi.Null {
			*s.dangling = true
		}
		return 0
	}
	m := plan.MetaOf(e)
	if m == nil && !s.busy && s.replicable(e.Archetype().ComponentTypes()) {
		m = s.adopt(e)
	}
	if m == nil || m.Instance != s.inst {
		return 0
	}
	return m.ID
}

func (s *World) fromWire(id uint32) uint64 {
	e, ok := s.Entry(id)
	if !ok || s.Reading != nil && !s.Reading.Status(id).MayHave {
		return uint64(donburi.Null)
	}
	return uint64(e.Entity())
}

func recordOf(m *plan.Meta) (*entity, bool) {
	if m == nil || m.ID == 0 {
		return nil, false
	}
	e, ok := m.State.(*entity)
	return e, ok
}

// RemoveShortLived removes the entities that were despawned before their first snapshot, now that it has been sent.
func (s *World) RemoveShortLived() {
	sent := len(s.shortLived) // the world's OnRemove may add more
	for _, e := range s.shortLived[:sent] {
		s.inst.World.Remove(e)
	}
	s.shortLived = slices.Delete(s.shortLived, 0, sent)
}

func (s *World) replicable(components []donburi.IComponentType) bool {
	return !slices.Contains(components, donburi.IComponentType(plan.LocalType)) &&
		slices.ContainsFunc(components, func(c donburi.IComponentType) bool {
			return c == plan.MetaType || s.inst.Lookup(c) != plan.Declared{}
		})
}

// Adopt starts replicating the entities that the game has created in the world directly.
func (s *World) Adopt() {
	w := s.inst.World
	for i := 0; i < len(w.Archetypes()); i++ {
		a := w.Archetypes()[i]
		if a.Count() > 0 && s.table(i).adoptable {
			for _, e := range slices.Clone(a.Entities()) {
				s.adopt(w.Entry(e))
			}
		}
	}
}

func (s *World) adopt(e *donburi.Entry) *plan.Meta {
	m := &plan.Meta{Kind: s.inst.KindOf(e.Archetype().ComponentTypes())}
	if e.HasComponent(plan.PendingOwnerType) {
		m.Owner = plan.PendingOwnerType.GetValue(e)
	}
	donburi.Add(e, plan.MetaType, m)
	e.RemoveComponent(plan.PendingOwnerType)
	for _, c := range m.Kind.ComponentsFor(plan.ServerRole, nil) {
		e.AddComponent(c)
	}
	s.register(e, m)
	return m
}

func (s *World) register(e *donburi.Entry, m *plan.Meta) {
	if m.Instance, m.ID = s.inst, s.Store.Allocate(m.SpawnKey); m.ID == 0 {
		if !s.full {
			s.log.Error("too many entities; further ones are not replicated until some go", "limit", snapshot.MaxEntities)
		}
		s.full = true
		return
	}
	index := int(plan.Index(m.ID))
	for len(s.entities) <= index {
		s.entities = append(s.entities, new(entity))
	}
	record := s.entities[index]
	*record = entity{id: m.ID, entity: e.Entity(), entry: e, meta: m, born: s.inst.Pass.Tick, epochs: record.epochs}
	m.State = record
}

func (s *World) forget(index uint32) {
	e := s.entities[index]
	if e.full != nil {
		s.sendShortLived(e.full, s.inst.Pass.Tick-e.born)
	}
	e.meta.ID = 0
	*e = entity{epochs: e.epochs}
}
