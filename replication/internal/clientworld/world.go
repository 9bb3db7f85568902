package clientworld

import (
	"errors"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/hierarchy"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// World is the replicated entities of a client's world. Each of its parts has one job, and reaches the others through it.
type World struct {
	Entities   ReplicaTable
	Lifetimes  Lifetimes
	Prediction Prediction
	Spawner    Spawner
	Events     Events
	references references
	reckoning  deadReckoning
	columns    columns

	Env          schema.Env
	Receiver     *snapshot.Receiver
	Uplink       *uplink.Sender
	Predictor    *predict.Predictor
	Interpolator *interp.Interpolator
	Hierarchy    *hierarchy.Hierarchy
	inst         *plan.Instance
	shapes       *snapshot.Shapes
}

// New returns a world without replicas. It removes those that an earlier client has left behind.
func New(inst *plan.Instance, l *link.Link) (*World, error) {
	w := &World{Hierarchy: hierarchy.New(inst)}
	w.Hierarchy.ReadOnly = true
	w.Events.onChange = make([][]func(*donburi.Entry), len(inst.Components))
	w.init(inst, l)
	if err := removeLeftovers(inst); err != nil {
		return nil, err
	}
	inst.World.OnRemove(onRemove)
	return w, nil
}

// init starts afresh, and keeps only the game's callbacks, and the hierarchy, which its own entities are in too.
func (w *World) init(inst *plan.Instance, l *link.Link) {
	*w = World{Events: w.Events, Hierarchy: w.Hierarchy, inst: inst, shapes: snapshot.NewShapes(inst.Plan)}
	w.Entities = ReplicaTable{inst: inst, byAlias: map[uint32]*replica{}, bySpawnKey: map[uint32]*replica{}}
	w.Entities.families = families{entities: &w.Entities, byRoot: map[uint32]*family{}}
	w.Lifetimes = Lifetimes{world: w}
	w.Prediction = Prediction{world: w, inst: inst}
	w.Spawner = Spawner{world: w, inst: inst, link: l, cancelled: map[uint32]int64{}}
	w.references = newReferences(w)
	w.columns = columns{world: w, classes: map[classKey]*class{}}

	w.Env.ToWire, w.Env.FromWire = w.references.toWire, w.references.fromWire
	w.Receiver = snapshot.NewReceiver(w.shapes)
	w.Uplink = uplink.NewSender(l)
	w.Predictor = predict.New(inst, &w.Env, w.Prediction.runPass)
	w.Interpolator = interp.New(inst, &w.Env)
	w.Interpolator.OnRidden = func(e *donburi.Entry) {
		if r := w.Entities.of(e); r != nil {
			w.columns.leave(r)
		}
	}
}

func removeLeftovers(inst *plan.Instance) error {
	var leftovers []donburi.Entity
	for _, a := range inst.World.Archetypes() {
		if a.Count() == 0 || !slices.Contains(a.ComponentTypes(), donburi.IComponentType(plan.MetaType)) {
			continue
		}
		if old := plan.MetaType.Get(inst.World.Entry(a.Entities()[0])).Instance; old != nil && old.IsServer {
			return errors.New("this world is a server's; give the client one of its own")
		}
		if c := inst.Lookup(a.ComponentTypes()[0]).Component; c == nil || !c.Resource {
			leftovers = append(leftovers, a.Entities()...)
		}
	}
	for _, e := range leftovers {
		inst.World.Remove(e)
	}
	return nil
}

// Reset removes every entity, for a level that starts at a snapshot. The game's callbacks come last,
// so if one panics, Lifetimes.FinishDespawns does all that is left.
func (w *World) Reset(firstSnapshot int64) {
	for _, r := range w.Entities.leaving {
		if r.leaving { // the server had removed it before the level ended
			w.Lifetimes.beginDespawn(r, r.reason)
		}
	}
	for _, r := range w.Spawner.provisional {
		w.Lifetimes.beginDespawn(r, LevelChanged)
	}
	for i, s := range w.Entities.byIndex {
		if s.replica != nil {
			w.Lifetimes.beginDespawn(s.replica, LevelChanged)
		}
		w.Entities.byIndex[i] = indexState{replica: s.replica, givenUp: s.givenUp}
	}
	w.Spawner.unsent = nil
	w.columns.applyOutdated()
	w.columns.reset()
	w.Receiver.Reset(firstSnapshot)
	w.Lifetimes.endingLevel = true
	w.Lifetimes.FinishDespawns()
}

// Restart removes every entity and starts on another link. Only the game's callbacks stay.
func (w *World) Restart(l *link.Link) {
	w.Reset(0)
	w.init(w.inst, l)
}

// ChangePlan gives a client that has yet to be admitted another plan of its game, in which components have other indices.
func (w *World) ChangePlan(p *plan.Plan, l *link.Link) {
	onChange := make([][]func(*donburi.Entry), len(p.Components))
	for _, c := range w.inst.Components {
		onChange[p.Lookup(c.Type).Component.Index] = w.Events.onChange[c.Index]
	}
	w.inst.Plan, w.Events.onChange = p, onChange
	w.init(w.inst, l)
}

// Settle treats what the newest snapshots have left out as unchanged. It runs anchors forward,
// removes the predicted spawns that the server has not made, and confirms the other predictions.
func (w *World) Settle(renderTick float64) {
	settled := w.inst.TickOfSnapshot(w.Receiver.Settled())
	w.reckoning.advance(w.inst.TickOfSnapshot(w.Receiver.Newest), settled)
	w.Spawner.expire(settled)
	w.Prediction.settle(settled, renderTick)
}

// OnChange adds a callback for a component's changes.
func (w *World) OnChange(c *plan.Component, f func(*donburi.Entry)) {
	w.Events.onChange[c.Index] = append(w.Events.onChange[c.Index], f)
	w.Events.watchesAny = true
	for _, class := range w.columns.classes {
		w.columns.setWatchedLanes(class)
	}
}

// ApplyReceived writes into the world the newest values that Commit has left to the columns.
func (w *World) ApplyReceived() { w.columns.applyOutdated() }

// RestoreSampled puts back the server's newest values of the components that are shown from its rows.
func (w *World) RestoreSampled() {
	w.columns.restore()
	w.Interpolator.RestoreSampled()
}

// TeleportCount returns a number that changes when the server teleports an entity.
func (w *World) TeleportCount(meta *plan.Meta) uint32 { return uint32(meta.State.(*replica).Teleports) }

// MeanExtraDelay returns how many ticks behind the render tick the entities in motion are shown, on average.
func (w *World) MeanExtraDelay() float64 { return w.Interpolator.MeanExtraDelay(w.columns.blended) }
