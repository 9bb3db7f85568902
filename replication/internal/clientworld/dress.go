package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// install makes an entry what its header says, and hands it to prediction and
// display. Old is the shape that it had, or nil if it is new to the world or was provisional.
func (m *World) install(r *replica, old *snapshot.Shape) {
	if r.subject != nil {
		r.subject.Reveal()
		if !m.deservesSubject(r) {
			m.unpredict(r)
		}
	}
	m.dress(r)
	m.apply(r, true)
	if m.takeEpochs(r); old == nil {
		r.claimed = nil
	}
	if r.subject == nil && m.deservesSubject(r) {
		m.predict(r, predict.Never)
	}
	if r.subject != nil {
		r.subject.Confirm(r.tick, &r.Shape.Layout, r.row)
	}
	m.cast(r)
}

func (m *World) cast(r *replica) {
	if r.actor != nil {
		r.actor.Bind(r.entry, r.meta)
	}
	m.classify(r)
}

func (m *World) deservesSubject(r *replica) bool {
	s := r.Shape
	mayGain := s.OwnerWrites && slices.ContainsFunc(s.Kind.Specs, func(p *plan.ComponentSpec) bool { return p.Predicted })
	return s.Predicted || mayGain || r.meta.Interacting || s.Role == plan.Owner && plan.IsPredictedSpawnKey(r.SpawnKey)
}

// predict hands an entity to the predictor. Born is as for [predict.Predictor.Add].
func (m *World) predict(r *replica, born int64) {
	m.subjects = append(m.predicted(), r)
	r.subject = m.Predictor.Add(r.entry, r.meta, born)
}

// predicted returns the entities that have a subject, until the next change.
func (m *World) predicted() []*replica {
	m.subjects = slices.DeleteFunc(m.subjects, func(r *replica) bool { return r.subject == nil })
	return m.subjects
}

// Predicts reports whether any entity is being predicted.
func (m *World) Predicts() bool { return len(m.predicted()) > 0 }

func (m *World) unpredict(r *replica) {
	if r.subject != nil {
		r.subject.Reveal()
		r.subject.Drop()
		r.subject, r.meta.PendingDespawn = nil, false
	}
}

// undress takes off what an entity had for an owner or kind that it no longer has.
func (m *World) undress(r *replica, next *snapshot.Shape) {
	m.unpredict(r)
	kind, role := r.meta.Kind, plan.Observer
	if r.meta.Mine() {
		role = plan.Owner
	}
	for _, c := range kind.Local[role] {
		if !slices.Contains(next.Kind.Local[next.Role], c) {
			r.entry.RemoveComponent(c)
		}
	}
	if kind.Tag != nil && kind != next.Kind {
		r.entry.RemoveComponent(kind.Tag)
	}
	for _, member := range next.Members {
		for i := range member.Lossless.Fields() {
			if f := &member.Lossless.Fields()[i]; !next.Role.Receives(f.Audience) && r.entry.HasComponent(member.Type) {
				f.Value(member.ValueIn(r.entry)).SetZero()
			}
		}
	}
	r.archetype = -1
	for _, c := range next.Kind.Local[next.Role] {
		r.entry.AddComponent(c)
	}
}

// dress adds and removes replicated components until they are the shape's. Predicted ones are the predictor's affair.
func (m *World) dress(r *replica) {
	e, s := r.entry, r.Shape
	m.site.ReserveArchetypes()
	for _, c := range e.Archetype().ComponentTypes() {
		if component := m.site.Lookup(c).Component; component != nil && s.Find(component) == nil && !r.meta.Predicts(s.Kind.Specs[component.Index]) {
			if r.actor != nil {
				r.actor.KeepRemoved(component)
			}
			e.RemoveComponent(c)
		}
	}
	if s.Kind.Tag != nil {
		e.AddComponent(s.Kind.Tag)
	}
	for i := range s.Members {
		if member := &s.Members[i]; !e.HasComponent(member.Type) && !r.meta.Predicts(member.ComponentSpec) {
			if e.AddComponent(member.Type); member.Usage == plan.InitialOnly {
				m.applyOnce(r, member, r.initial)
			}
		}
	}
	r.archetype = column.Archetype(e)
}

// create puts an entity into the world.
func (m *World) create(r *replica) {
	s, w := r.Shape, m.site.World
	m.site.ReserveArchetypes()
	if len(s.Members) == 1 && s.Members[0].Resource {
		holder := plan.ResourceEntry(w, s.Members[0].Type)
		// An entry belongs to one replica, so a later entity with the resource takes it over.
		if earlier := m.replicaOf(holder); earlier != nil && earlier != r {
			m.detach(earlier)
			m.forget(earlier)
		}
		r.enter(holder)
	} else {
		types := make([]donburi.IComponentType, 0, len(s.Members)+4)
		for _, member := range s.Members {
			types = append(types, member.Type)
		}
		if s.Kind.Tag != nil {
			types = append(types, s.Kind.Tag)
		}
		for _, c := range s.Kind.Local[s.Role] {
			if !slices.Contains(types, c) {
				types = append(types, c)
			}
		}
		r.enter(w.Entry(w.Create(append(types, plan.MetaType)...)))
		m.spawned = append(m.spawned, r)
	}
	m.reshaped = true
}

// applyOnce writes a value that the client goes on to change by itself.
func (m *World) applyOnce(r *replica, member *plan.Member, row delta.Row) {
	m.missed = false
	member.Schema.Apply(&m.Env, member.ValueIn(r.entry), member.RowIn(row))
	if r.unresolved = r.unresolved || m.missed; member.OnApply != nil {
		member.OnApply(r.live())
	}
}

// apply writes the server's newest values of what this client does not run itself.
func (m *World) apply(r *replica, news bool) {
	if r.entry == nil || r.Shape == nil || r.subject != nil && r.subject.Hidden() {
		return
	}
	if r.archetype != column.Archetype(r.entry) {
		m.dress(r)
	}
	for i := range r.Shape.Members {
		if member := &r.Shape.Members[i]; member.Usage == plan.Received && !r.meta.Predicts(member.ComponentSpec) {
			member.Schema.Apply(&m.Env, member.ValueIn(r.entry), member.RowIn(r.row))
		}
	}
	for i := 0; news && i < len(r.Shape.Members) && r.entry != nil; i++ {
		if member := &r.Shape.Members[i]; member.OnApply != nil && member.Usage == plan.Received && !r.meta.Predicts(member.ComponentSpec) {
			member.OnApply(r.live())
		}
	}
}
