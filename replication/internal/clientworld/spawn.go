package clientworld

import (
	"maps"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// spawns is the entities that this client has made. One is provisional until the
// server's entity with its key arrives; it is a claim if the client, not a prediction, decides on it.
type spawns struct {
	provisional []*replica
	keyed       map[uint32]*replica
	aliases     map[uint32]*replica // ids without a generation, by which references name them meanwhile
	dismissed   map[uint32]int64    // claims that were despawned while provisional, and when
	unannounced []*replica          // claims that the server has yet to be told of
	fleeting    []donburi.Entity    // they last until the end of the tick
	made        uint32
}

func (r *replica) isClaim() bool { return plan.IsClientSpawnKey(r.meta.SpawnKey) && r.meta.Mine() }

// Spawn implements plan.Driver.
func (m *World) Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry {
	kind, site := m.site.KindOf(components), m.site
	switch r := m.keyed[key]; {
	case r != nil && r.subject != nil:
		return m.respawn(r, components)
	case key != 0 && owner == site.Self && r == nil && !m.Unpredicted:
		r = m.provide(kind, components, key)
		m.predict(r, site.Pass.Tick)
		return r.entry
	case key == 0 && kind.ClientSpawnLimit > 0 && !site.InSharedSystem && site.Self != 0:
		r = m.provide(kind, components, plan.ClientSpawnKey(m.made))
		m.unannounced = append(m.unannounced, r)
		return r.entry
	}
	types := kind.ComponentsFor(plan.Observer, append(slices.Clip(components), plan.LocalType))
	e := site.World.Create(slices.DeleteFunc(types, func(c donburi.IComponentType) bool { return c == plan.MetaType })...)
	m.fleeting = append(m.fleeting, e)
	return site.World.Entry(e)
}

func (m *World) provide(kind *plan.Kind, components []donburi.IComponentType, key uint32) *replica {
	m.made++
	w := m.site.World
	r := &replica{core: &core{actor: m.Stage.NewEntity()}, mirror: m, alias: m.made%(snapshot.MaxEntities-1) + 1}
	r.meta = &plan.Meta{Instance: m.site, State: r, Owner: m.site.Self, SpawnKey: key, Kind: kind}
	r.enter(w.Entry(w.Create(kind.ComponentsFor(plan.Owner, components)...)))
	m.keyed[key], m.aliases[r.alias], m.own = r, r, enlist(m.own, r)
	m.provisional, m.spawned, m.uncast = append(m.provisional, r), append(m.spawned, r), append(m.uncast, r)
	return r
}

// respawn gives a replay the entity that the tick spawned before, as good as new but for its local components.
func (m *World) respawn(r *replica, components []donburi.IComponentType) *donburi.Entry {
	r.subject.Reveal()
	r.meta.PendingDespawn = false
	for _, c := range slices.Concat(components, r.meta.Kind.Has) {
		if component := m.site.Lookup(c).Component; component != nil {
			r.entry.AddComponent(c)
			part, fresh := r.meta.Kind.Specs[component.Index], component.NewValue()
			for _, f := range part.Lossless.Fields() {
				f.Value(component.ValueIn(r.entry)).Set(f.Value(fresh))
			}
		}
	}
	m.MarkAccessed(r.meta)
	return r.live()
}

// confirm returns the provisional entity with a key, or nil.
func (m *World) confirm(key uint32) *replica {
	if r := m.keyed[key]; r != nil && r.Shape == nil {
		return r
	}
	return nil
}

// expire removes the predicted spawns that the server, as of a tick, has not made or has already removed.
func (m *World) expire(settled int64) {
	for i := 0; i < len(m.provisional); i++ {
		if r := m.provisional[i]; r.Shape == nil && r.subject != nil && r.subject.SpawnTick() <= settled {
			m.vanish(r)
		}
	}
	m.provisional = slices.DeleteFunc(m.provisional, func(r *replica) bool { return r.gone || r.Shape != nil })
}

// Despawn implements plan.Driver.
func (m *World) Despawn(e *donburi.Entry) {
	if !e.Valid() {
		return
	}
	switch r := m.replicaOf(e); {
	case r == nil:
		e.Remove()
	case r.isClaim() && !m.site.InSharedSystem:
		m.dismiss(r)
		m.vanish(r)
	case r.subject != nil && m.site.InSharedSystem:
		r.meta.PendingDespawn = true
	}
}

// dismiss tells the server that a claim has gone.
func (m *World) dismiss(r *replica) {
	m.SendClaims()
	control.Send(m.link, &control.Despawn{Key: r.meta.SpawnKey})
	if r.Shape != nil {
		m.slot(r.ID).dead = r.ID
		return
	}
	now := m.Predictor.Now()
	maps.DeleteFunc(m.dismissed, func(_ uint32, at int64) bool { return now-at > 30*m.site.MaxPredictionTicks() })
	m.dismissed[r.meta.SpawnKey] = now
}

func (m *World) wasDismissed(key uint32) bool {
	_, dismissed := m.dismissed[key]
	delete(m.dismissed, key)
	return dismissed
}

// Refused removes a claim that the server will not have.
func (m *World) Refused(key uint32) {
	if r := m.confirm(key); r != nil {
		m.vanish(r)
	}
}

// SendClaims tells the server of the entities that the game has spawned, with their values as they are now.
func (m *World) SendClaims() {
	for _, r := range m.unannounced {
		if r.entry == nil {
			continue
		}
		r.claimed = map[*plan.ComponentSpec]delta.Row{}
		values := uplink.WriteSpawnValues(m.site.Plan, r.meta.Kind, func(p *plan.ComponentSpec) delta.Row {
			row := p.FromOwner.NewRow()
			if r.claimed[p] = row; r.entry.HasComponent(p.Type) {
				p.FromOwner.Capture(&m.Env, p.ValueIn(r.entry), row)
			}
			return row
		})
		control.Send(m.link, &control.Spawn{Kind: r.meta.Kind.Index, Key: r.meta.SpawnKey, Values: values})
	}
	clear(m.unannounced)
	m.unannounced = m.unannounced[:0]
}
