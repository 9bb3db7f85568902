package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Side is a place from which messages are sent: a [*Tick], or package replication's server or client.
type Side interface{ doorway }

type (
	doorway = plan.Doorway[*plan.Site]
	side    = plan.Door[*plan.Site]
)

// Tick is what a system or a message handler is given. It is valid until that returns, on that goroutine.
type Tick struct {
	side
	site    *plan.Site
	systems []system
	rows    column.Reservation
	matches []donburi.Entity // a stack, with the entities of each loop under way

	handlers map[int]any // this side's own, by the index of their message
	asked    asked
}

func (g *Game) bind(w donburi.World) (*plan.Site, error) {
	p, err := g.compile()
	if err != nil {
		return nil, err
	}
	site := &plan.Site{Plan: p, World: w, Step: plan.Step{Seconds: p.Seconds()}}
	t := plan.Kept[Tick](site)
	*t = Tick{side: plan.Behind(site), site: site, systems: g.systems, handlers: map[int]any{}}
	site.Run, site.Upkeep = t.run, t.upkeep
	for _, s := range g.systems {
		site.Systems = append(site.Systems, plan.System{Sort: s.sort, Func: s.run})
	}
	site.Mend = t.mend
	t.mend()
	for _, d := range g.resources {
		plan.Holder(w, d.typ)
	}
	for _, c := range p.Components {
		if c.Resource {
			plan.Holder(w, c.Type)
		}
	}
	return site, nil
}

func (t *Tick) upkeep() {
	t.mend()
	t.asked.expire(t)
}

func (t *Tick) run(step plan.Step) {
	site := t.site
	t.mend()
	site.Step, t.matches = step, t.matches[:0]
	for i, s := range t.systems {
		if t.runs(s.sort) && !site.Paused {
			t.setShared(s.sort == plan.SharedSystem)
			site.System = i
			site.Passes++
			if probe := site.Probe; probe != nil {
				probe.Before(i)
				s.run(t)
				probe.After(i)
			} else {
				s.run(t)
			}
		}
	}
	t.setShared(false)
	site.Step = plan.Step{Tick: step.Tick, Seconds: site.Seconds()}
}

func (t *Tick) setShared(shared bool) {
	if shared == t.site.Shared {
		return
	}
	if t.site.Shared = shared; shared {
		t.site.Driver.EnterShared()
	} else {
		t.site.Driver.LeaveShared()
	}
}

func (t *Tick) runs(s plan.Sort) bool {
	switch mode := t.site.Step.Mode; s {
	case plan.SharedSystem:
		return mode != plan.Frame
	case plan.ServerSystem:
		return t.site.IsServer
	case plan.ClientSystem:
		return !t.site.IsServer && mode == plan.Live
	default:
		return mode == plan.Frame
	}
}

// World returns the world that the system runs on.
func (t *Tick) World() donburi.World { return t.site.World }

// Number returns the tick's number, which both sides count alike. Between ticks it is the last one's.
func (t *Tick) Number() int64 { return t.site.Step.Tick }

// Seconds returns the length of a tick, or in a frame system the time since the last frame.
func (t *Tick) Seconds() float32 { return t.site.Step.Seconds }

// IsServer reports whether the system runs on the server.
func (t *Tick) IsServer() bool { return t.site.IsServer }

// Self returns the player whose client the system runs on, or [Nobody] on the server.
func (t *Tick) Self() PeerID { return PeerID(t.site.Self) }

// IsReplay reports whether this tick has run before and is running again after a correction.
func (t *Tick) IsReplay() bool { return t.site.Step.Mode == plan.Replay }

// Spawn creates a replicated entity from a [Kind], components, or both. On the server it is nobody's.
// On a client it lasts only until the end of the tick, unless its kind is [ClientSpawned], which makes it that player's.
// For a projectile in a shared system, use systems.SpawnPredicted.
func (t *Tick) Spawn(components ...donburi.IComponentType) *donburi.Entry {
	return t.site.Driver.Spawn(components, 0, 0)
}

// Despawn removes an entity. A client removes a replicated one only if it spawned
// it, or for the time being if it predicts it; any other it leaves to the server.
func (t *Tick) Despawn(e *donburi.Entry) { t.site.Driver.Despawn(e) }

// Entry follows a reference. It reports false if this side does not have the entity.
func (t *Tick) Entry(e donburi.Entity) (*donburi.Entry, bool) {
	entry, ok := Entry(t.site.World, e)
	if ok {
		t.touch(plan.MetaOf(entry))
	}
	return entry, ok
}

func (t *Tick) mend() { t.rows.Reserve(t.site.World, nil) }
