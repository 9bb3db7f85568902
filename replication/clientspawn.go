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

// claim is an entity that a client has spawned.
type claim struct {
	key    uint32
	kind   *plan.Kind
	entity donburi.Entity
}

func (p *Peer) spawn(n *control.Spawn) error {
	inst := p.server.inst
	if p.client.Link.Backlog(control.Channel) > serverworld.MaxControlBacklog {
		return link.ErrMalformed
	}
	if p.server.world.Playback != nil { // a spectator may affect nothing
		control.Send(p.client.Link, &control.Despawn{Key: n.Key})
		return nil
	}
	if n.Kind < 0 || n.Kind >= len(inst.Kinds) || !plan.IsClientSpawnKey(n.Key) {
		return link.ErrMalformed
	}
	kind := inst.Kinds[n.Kind]
	values, err := uplink.ReadSpawnValues(inst.Plan, kind, n.Values)
	if err == nil && (p.claimed(kind) >= kind.ClientSpawnLimit || !p.grant(n.Key, kind, values)) {
		control.Send(p.client.Link, &control.Despawn{Key: n.Key})
	}
	return err
}

// claimed counts the client's entities of a kind. One that it has despawned counts until others have been sent it.
func (p *Peer) claimed(kind *plan.Kind) (n int) {
	p.claims = slices.DeleteFunc(p.claims, func(c claim) bool { return !p.server.inst.World.Valid(c.entity) })
	for _, c := range p.claims {
		if c.kind == kind {
			n++
		}
	}
	return n
}

func (p *Peer) grant(key uint32, kind *plan.Kind, values []uplink.SpawnValue) bool {
	source := p.server.world
	e := source.Spawn([]donburi.IComponentType{kind.Tag}, p.client.ID, key)
	entity := e.Entity()
	for _, v := range values {
		proposed := v.Spec.NewValue()
		v.Spec.FromOwner.Apply(&source.Env, proposed, v.Row)
		if v.Spec.Validate != nil && !v.Spec.Validate(e, proposed, 0) || !e.World.Valid(entity) {
			e.World.Remove(entity)
			return false
		}
		column.Add(e, v.Spec.Type, proposed)
	}
	p.claims = append(p.claims, claim{key, kind, entity})
	return true
}

func (p *Peer) despawn(key uint32) {
	for _, c := range p.claims {
		if e, ok := ecs.Entry(p.server.inst.World, c.entity); ok && c.key == key && ecs.Owner(e) == p.ID() {
			p.server.world.Despawn(e)
		}
	}
}
