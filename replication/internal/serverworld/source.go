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

// Source is the replicated entities of a server's world.
type Source struct {
	Env   schema.Env
	Store *snapshot.Store
	*attach.Carrier
	// Inbox returns a peer's inbox, or nil if there is no such peer.
	Inbox func(peer uint32) *uplink.Inbox
	// Gone hears of each entity of a reliable kind that a snapshot no longer has, and how many ticks it lived.
	Gone func(e *snapshot.Whole, ticks int64)
	// Asker is the client whose references are being read, or nil. It may name only what it has been sent.
	Asker *snapshot.Sender
	// Orphans says that a capture has met an entity whose owner is no peer.
	Orphans bool
	// Closed says that the world is no longer the server's.
	Closed bool

	site     *plan.Site
	log      *slog.Logger
	shapes   *snapshot.Shapes
	archive  *interp.Reader
	entities []*entity // by index
	tables   []*table  // by archetype
	warped   []*entity
	doomed   []donburi.Entity // to be removed once they have been captured
	busy     bool             // capturing, so the world must keep its shape
	full     bool
	dangling *bool // a reference may have lost its target; the world holds on to this, and not to the source

	rows, row, initial delta.Row // scratch
	rowsFor            *snapshot.Shape
	pointers           [chunk]*schema.Value
}

// entity is what the server keeps for an index.
type entity struct {
	id     uint32 // 0 while the index is free
	entity donburi.Entity
	entry  *donburi.Entry // for its components alone: looking up a former entity of its slot makes it pass for that
	meta   *plan.Meta
	born   int64
	epochs uint32
	owner  uint32 // as of the last row that was completed
	warped bool

	shadows []*deadreckon.Shadow
	past    *interp.Past    // if it is lag-compensated
	whole   *snapshot.Whole // as last captured, if its kind is reliable
}

// New returns a source that has taken no snapshot.
func New(site *plan.Site, log *slog.Logger) *Source {
	s := &Source{site: site, log: log, shapes: snapshot.NewShapes(site.Plan), dangling: watchRemovals(site.World)}
	s.Store, s.archive = snapshot.NewStore(s.shapes, 0), interp.NewReader(site.Plan, &s.Env)
	s.Carrier = attach.New(site)
	s.Store.Initial, s.Store.Gone = s.captureInitial, s.forget
	s.Env.ToWire, s.Env.FromWire = s.toWire, s.fromWire
	s.completeKinds()
	return s
}

// Entry returns the live entity with an id.
func (s *Source) Entry(id uint32) (*donburi.Entry, bool) {
	i := int(plan.Index(id))
	if id == 0 || i >= len(s.entities) || s.entities[i].id != id || !s.site.World.Valid(s.entities[i].entity) {
		return nil, false
	}
	return s.site.World.Entry(s.entities[i].entity), true
}

// Limit returns a number that every entity's index is below.
func (s *Source) Limit() int { return len(s.entities) }

// Each visits the live entities in order of index.
func (s *Source) Each(do func(*donburi.Entry, *plan.Meta)) {
	for i := 0; i < len(s.entities); i++ {
		if e := s.entities[i]; e.id != 0 && s.site.World.Valid(e.entity) {
			do(s.site.World.Entry(e.entity), e.meta)
		}
	}
}

func (s *Source) toWire(local uint64) uint32 {
	e, ok := plan.Entry(s.site.World, donburi.Entity(local))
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
	if m == nil || m.Site != s.site {
		return 0
	}
	return m.ID
}

func (s *Source) fromWire(id uint32) uint64 {
	e, ok := s.Entry(id)
	if !ok || s.Asker != nil && !s.Asker.Standing(id).Knows {
		return uint64(donburi.Null)
	}
	return uint64(e.Entity())
}

// Spawn implements plan.Driver.
func (s *Source) Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry {
	kind := s.site.KindOf(components)
	w := s.site.World
	s.site.Mend()
	e := w.Entry(w.Create(kind.Outfit(plan.Host, components)...))
	m := plan.MetaType.Get(e)
	m.Owner, m.Key, m.Kind = cmp.Or(m.Owner, owner), key, kind // the world's OnCreate may have set an owner, and handlers
	s.register(e, m)
	return e
}

// Despawn implements plan.Driver.
func (s *Source) Despawn(e *donburi.Entry) {
	if !e.Valid() {
		return
	}
	m := plan.MetaOf(e)
	if record, ok := recordOf(m); ok && m.Kind.Reliable && record.whole == nil {
		m.Dormant, s.doomed = true, append(s.doomed, e.Entity())
		return
	}
	e.Remove()
}

func recordOf(m *plan.Meta) (*entity, bool) {
	if m == nil || m.ID == 0 {
		return nil, false
	}
	e, ok := m.Record.(*entity)
	return e, ok
}

// Bury removes the entities that were despawned before their first snapshot, now that it has been sent.
func (s *Source) Bury() {
	sent := len(s.doomed) // the world's OnRemove may add more
	for _, e := range s.doomed[:sent] {
		s.site.World.Remove(e)
	}
	s.doomed = slices.Delete(s.doomed, 0, sent)
}

// Teleport implements plan.Driver.
func (s *Source) Teleport(m *plan.Meta) {
	if e, ok := recordOf(m); ok && !e.warped {
		e.warped, s.warped = true, append(s.warped, e)
	}
}

// Recall implements plan.Driver.
func (s *Source) Recall(m *plan.Meta, p *plan.Part, tick float64, value *schema.Value) bool {
	e, ok := recordOf(m)
	return ok && e.past != nil && e.past.Recall(p, tick, value)
}

func (s *Source) replicable(components []donburi.IComponentType) bool {
	return !slices.Contains(components, donburi.IComponentType(plan.LocalType)) &&
		slices.ContainsFunc(components, func(c donburi.IComponentType) bool {
			return c == plan.MetaType || s.site.Lookup(c) != plan.Declared{}
		})
}

// Adopt starts replicating the entities that the game has created in the world directly.
func (s *Source) Adopt() {
	w := s.site.World
	for i := 0; i < len(w.Archetypes()); i++ {
		a := w.Archetypes()[i]
		if a.Count() > 0 && s.table(i).adoptable {
			for _, e := range slices.Clone(a.Entities()) {
				s.adopt(w.Entry(e))
			}
		}
	}
}

func (s *Source) adopt(e *donburi.Entry) *plan.Meta {
	m := &plan.Meta{Kind: s.site.KindOf(e.Archetype().ComponentTypes())}
	if e.HasComponent(plan.ClaimType) {
		m.Owner = plan.ClaimType.GetValue(e)
	}
	donburi.Add(e, plan.MetaType, m)
	e.RemoveComponent(plan.ClaimType)
	for _, c := range m.Kind.Outfit(plan.Host, nil) {
		e.AddComponent(c)
	}
	s.register(e, m)
	return m
}

func (s *Source) register(e *donburi.Entry, m *plan.Meta) {
	if m.Site, m.ID = s.site, s.Store.Allocate(m.Key); m.ID == 0 {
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
	*record = entity{id: m.ID, entity: e.Entity(), entry: e, meta: m, born: s.site.Step.Tick, epochs: record.epochs}
	m.Record = record
}

func (s *Source) forget(index uint32) {
	e := s.entities[index]
	if e.whole != nil {
		s.Gone(e.whole, s.site.Step.Tick-e.born)
	}
	e.meta.ID = 0
	*e = entity{epochs: e.epochs}
}
