package replication

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// clientSpawn is an entity that the server has spawned at a client's request.
type clientSpawn struct {
	key    uint32 // the spawn key, by which the client names it
	kind   *plan.Kind
	entity donburi.Entity
}

// handleSpawn spawns what the client asks for, or tells it to despawn its provisional entity. An error ends the session.
func (p *Peer) handleSpawn(m *control.Spawn) error {
	inst := p.server.inst
	if p.client.Link.Backlog(control.Channel) > serverworld.MaxControlBacklog {
		return link.ErrMalformed
	}
	if m.Level != p.server.levelNumber {
		return nil // the client removes its entity with the rest of that level
	}
	if p.server.world.Playback != nil { // a spectator may affect nothing
		control.Send(p.client.Link, &control.Despawn{Key: m.Key})
		return nil
	}
	if m.Kind < 0 || m.Kind >= len(inst.Kinds) || !plan.IsClientSpawnKey(m.Key) {
		return link.ErrMalformed
	}
	kind := inst.Kinds[m.Kind]
	values, err := uplink.ReadSpawnValues(inst.Plan, kind, m.Values)
	if err != nil {
		return err
	}
	if p.countSpawns(kind) >= kind.ClientSpawnLimit || !p.trySpawn(m.Key, kind, values) {
		control.Send(p.client.Link, &control.Despawn{Key: m.Key})
	}
	return nil
}

// countSpawns counts the client's entities of a kind. One that it has despawned counts until others have been sent it.
func (p *Peer) countSpawns(kind *plan.Kind) (n int) {
	p.spawns = slices.DeleteFunc(p.spawns, func(c clientSpawn) bool { return !p.server.inst.World.Valid(c.entity) })
	for _, c := range p.spawns {
		if c.kind == kind {
			n++
		}
	}
	return n
}

// trySpawn spawns an entity with the client's values, and removes it again if a validator rejects one.
func (p *Peer) trySpawn(key uint32, kind *plan.Kind, values []uplink.SpawnValue) bool {
	e := p.server.world.Spawn([]donburi.IComponentType{kind.Tag}, p.client.ID, key)
	entity := e.Entity()
	for _, v := range values {
		proposed := v.Spec.NewValue()
		v.Spec.FromOwner.Apply(&p.server.world.Env, proposed, v.Row)
		if v.Spec.Validate != nil && !v.Spec.Validate(e, proposed, 0) || !e.World.Valid(entity) {
			e.World.Remove(entity)
			return false
		}
		column.Add(e, v.Spec.Type, proposed)
	}
	p.spawns = append(p.spawns, clientSpawn{key, kind, entity})
	return true
}

// handleDespawn despawns an entity that the client has spawned, if it still owns that.
func (p *Peer) handleDespawn(key uint32) {
	for _, c := range p.spawns {
		if e, ok := ecs.Entry(p.server.inst.World, c.entity); ok && c.key == key && ecs.Owner(e) == p.ID() {
			p.server.world.Despawn(e)
		}
	}
}

// findEarlierSpawns lists the entities that a player has spawned from earlier clients, and still owns.
// It returns a count from which the next client's spawn keys differ from theirs.
func (p *Peer) findEarlierSpawns() (count uint32) {
	if !slices.ContainsFunc(p.server.inst.Kinds, func(k *plan.Kind) bool { return k.ClientSpawnLimit > 0 }) {
		return 0
	}
	p.server.world.Each(func(e *donburi.Entry, m *plan.Meta) {
		if m.Owner == p.client.ID && plan.IsClientSpawnKey(m.SpawnKey) {
			p.spawns = append(p.spawns, clientSpawn{m.SpawnKey, m.Kind, e.Entity()})
			count = max(count, m.SpawnKey-plan.ClientSpawnKey(0)+1)
		}
	})
	return count
}
