package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func (m *World) toWire(local uint64) uint32 {
	if e, ok := plan.Entry(m.site.World, donburi.Entity(local)); ok {
		if r := m.replicaOf(e); r != nil {
			return max(r.ID, r.alias)
		}
	}
	return 0
}

func (m *World) fromWire(id uint32) uint64 {
	if id != 0 {
		if e, ok := m.Entry(id); ok {
			return uint64(e.Entity())
		}
		m.missed = true
	}
	return uint64(donburi.Null)
}

// resolve reads references again after entities have come or gone.
func (m *World) resolve() {
	if !m.reshaped {
		return
	}
	m.reshaped = false
	m.referring = slices.DeleteFunc(m.referring, func(r *replica) bool { return r.gone || !r.Shape.HasReferences })
	for _, r := range m.referring {
		if m.apply(r, false); r.unresolved && r.entry != nil {
			m.resolveOwn(r)
		}
	}
}

// resolveOwn sets the references, and nothing else, in components that this client changes by itself.
func (m *World) resolveOwn(r *replica) {
	m.missed = false
	for i := range r.Shape.Members {
		member, row := &r.Shape.Members[i], r.row
		if member.Usage == plan.InitialOnly {
			row = r.initial
		} else if member.Usage != plan.OwnerWritten {
			continue
		}
		if !member.Schema.HasReferences() || !r.entry.HasComponent(member.Type) {
			continue
		}
		first := member.NewValue()
		member.Schema.Apply(&m.Env, first, member.RowIn(row))
		for _, f := range member.Schema.Fields() {
			if f.HasReferences {
				f.Value(member.ValueIn(r.entry)).Set(f.Value(first))
			}
		}
	}
	r.unresolved = m.missed
}
