package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Side is a place from which messages are sent: a [*Tick], or package replication's server or client.
type Side interface{ doorway }

type (
	doorway = plan.HasPrivate[*plan.Instance]
	side    = plan.Private[*plan.Instance]
)

// Tick is what a system or a message handler is given. It is valid until that returns, on that goroutine.
type Tick struct {
	side
	inst    *plan.Instance
	systems []system
	rows    column.Reservation
	matches []donburi.Entity // a stack, with the entities of each loop under way

	handlers map[int]any // this side's own, by the index of their message
	asked    asked
}

func (g *Game) bind(w donburi.World) (*plan.Instance, error) {
	p, err := g.compile()
	if err != nil {
		return nil, err
	}
	inst := &plan.Instance{Plan: p, World: w, Pass: plan.Pass{Seconds: p.Seconds()}}
	t := plan.Kept[Tick](inst)
	*t = Tick{side: plan.Wrap(inst), inst: inst, systems: g.systems, handlers: map[int]any{}}
	inst.RunSystems, inst.Upkeep = t.run, t.upkeep
	for _, s := range g.systems {
		inst.Systems = append(inst.Systems, plan.System{Type: s.sort, Func: s.run})
	}
	inst.ReserveArchetypes = t.mend
	t.mend()
	for _, d := range g.resources {
		plan.ResourceEntry(w, d.typ)
	}
	for _, c := range p.Components {
		if c.Resource {
			plan.ResourceEntry(w, c.Type)
		}
	}
	return inst, nil
}

func (t *Tick) upkeep() {
	t.mend()
	t.asked.expire(t)
}

func (t *Tick) run(step plan.Pass) {
	inst := t.inst
	t.mend()
	inst.Pass, t.matches = step, t.matches[:0]
	for i, s := range t.systems {
		if t.runs(s.sort) && !inst.Paused {
			t.setShared(s.sort == plan.SharedSystem)
			inst.SystemIndex = i
			inst.SystemRuns++
			if probe := inst.Probe; probe != nil {
				probe.Before(i)
				s.run(t)
				probe.After(i)
			} else {
				s.run(t)
			}
		}
	}
	t.setShared(false)
	inst.Pass = plan.Pass{Tick: step.Tick, Seconds: inst.Seconds()}
}

func (t *Tick) setShared(shared bool) {
	if shared == t.inst.InSharedSystem {
		return
	}
	if t.inst.InSharedSystem = shared; shared {
		t.inst.Driver.EnterShared()
	} else {
		t.inst.Driver.LeaveShared()
	}
}

func (t *Tick) runs(s plan.SystemType) bool {
	switch mode := t.inst.Pass.Mode; s {
	case plan.SharedSystem:
		return mode != plan.Frame
	case plan.ServerSystem:
		return t.inst.IsServer
	case plan.ClientSystem:
		return !t.inst.IsServer && mode == plan.Live
	default:
		return mode == plan.Frame
	}
}

// World returns the world that the system runs on.
func (t *Tick) World() donburi.World { return t.inst.World }

// Number returns the tick's number, which both sides count alike. Between ticks it is the last one's.
func (t *Tick) Number() int64 { return t.inst.Pass.Tick }

// Seconds returns the length of a tick, or in a frame system the time since the last frame.
func (t *Tick) Seconds() float32 { return t.inst.Pass.Seconds }

// IsServer reports whether the system runs on the server.
func (t *Tick) IsServer() bool { return t.inst.IsServer }

// Self returns the player whose client the system runs on, or [Nobody] on the server.
func (t *Tick) Self() PeerID { return PeerID(t.inst.Self) }

// IsReplay reports whether this tick has run before and is running again after a correction.
func (t *Tick) IsReplay() bool { return t.inst.Pass.Mode == plan.Replay }

// Spawn creates a replicated entity from a [Kind], components, or both. On the server it is nobody's.
// On a client it lasts only until the end of the tick, unless its kind is [ClientSpawned], which makes it that player's.
// For a projectile in a shared system, use systems.SpawnPredicted.
func (t *Tick) Spawn(components ...donburi.IComponentType) *donburi.Entry {
	return t.inst.Driver.Spawn(components, 0, 0)
}

// Despawn removes an entity. A client removes a replicated one only if it spawned
// it, or for the time being if it predicts it; any other it leaves to the server.
func (t *Tick) Despawn(e *donburi.Entry) { t.inst.Driver.Despawn(e) }

// Entry follows a reference. It reports false if this side does not have the entity.
func (t *Tick) Entry(e donburi.Entity) (*donburi.Entry, bool) {
	entry, ok := Entry(t.inst.World, e)
	if ok {
		t.touch(plan.MetaOf(entry))
	}
	return entry, ok
}

func (t *Tick) mend() { t.rows.Reserve(t.inst.World, nil) }
