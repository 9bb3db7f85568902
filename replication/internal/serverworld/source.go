// Package serverworld is the server's side of a world: it finds the entities to
// replicate, gives them ids, and captures them into a snapshot store.
package serverworld

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// World is the replicated entities of a server's world.
type World struct {
	Env   schema.Env
	Store *snapshot.Store
	*attach.Solver
	// Inbox returns a peer's inbox, or nil if there is no such peer.
	Inbox func(peer uint32) *uplink.Receiver
	// Gone hears of each entity of a reliable kind that a snapshot no longer has, and how many ticks it lived.
	Gone func(e *snapshot.FullEntity, ticks int64)
	// Reading is the client whose references are being read, or nil. It may name only what it has been sent.
	Reading *snapshot.Sender
	// Orphans says that a capture has met an entity whose owner is no peer.
	Orphans bool
	// Closed says that the world is no longer the server's.
	Closed bool

	inst       *plan.Instance
	log        *slog.Logger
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

// New returns a source that has taken no snapshot.
func New(inst *plan.Instance, log *slog.Logger) *World {
	s := &World{inst: inst, log: log, shapes: snapshot.NewShapes(inst.Plan), dangling: watchRemovals(inst.World)}
	s.Store, s.sampler = snapshot.NewStore(s.shapes, 0), interp.NewSampler(inst.Plan, &s.Env)
	s.Solver = attach.NewSolver(inst)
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

// Spawn implements plan.Driver.
func (s *World) Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry {
	kind := s.inst.KindOf(components)
	w := s.inst.World
	s.inst.ReserveArchetypes()
	e := w.Entry(w.Create(kind.ComponentsFor(plan.ServerRole, components)...))
	m := plan.MetaType.Get(e)
	m.Owner, m.SpawnKey, m.Kind = cmp.Or(m.Owner, owner), key, kind // the world's OnCreate may have set an owner, and handlers
	s.register(e, m)
	return e
}

// Despawn implements plan.Driver.
func (s *World) Despawn(e *donburi.Entry) {
	if !e.Valid() {
		return
	}
	m := plan.MetaOf(e)
	if record, ok := recordOf(m); ok && m.Kind.Reliable && record.full == nil {
		m.PendingDespawn, s.shortLived = true, append(s.shortLived, e.Entity())
		return
	}
	e.Remove()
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

// Teleport implements plan.Driver.
func (s *World) Teleport(m *plan.Meta) {
	if e, ok := recordOf(m); ok && !e.teleported {
		e.teleported, s.teleported = true, append(s.teleported, e)
	}
}

// Recall implements plan.Driver.
func (s *World) Recall(m *plan.Meta, p *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	e, ok := recordOf(m)
	return ok && e.rewind != nil && e.rewind.Recall(p, tick, value)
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
		s.Gone(e.full, s.inst.Pass.Tick-e.born)
	}
	e.meta.ID = 0
	*e = entity{epochs: e.epochs}
}
