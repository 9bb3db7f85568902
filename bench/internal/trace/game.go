package trace

import (
	"fmt"
	"iter"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/rig"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record/format"
)

// actor is the server's entity for a recorded one.
type actor struct {
	entry      *donburi.Entry
	components []int
}

// Replay is like the package's, with each of the recording's frames as one tick.
func (g *Game) Replay(age int, progress func(frames int)) (*Result, error) {
	r, err := rig.New(g.game, ecs.NewWorld(), 0)
	if err == nil {
		err = r.Join(age)
	}
	if err != nil {
		return nil, err
	}
	result, rows := g.result, 0
	result.Exact, result.Age, result.Stride = true, age, 1
	joinPayload, joinHeaders := rig.Sent(r.Server)
	var actors map[ecs.NetID]actor
	var last []*format.Entity
	for frame, err := range g.recording.Frames() {
		if result.Ticks == g.Frames {
			break // at the cut
		} else if err != nil {
			return nil, err
		}
		next := make(map[ecs.NetID]actor, len(frame.Entities))
		for _, e := range frame.Entities {
			a, ok := actors[e.ID]
			if !ok {
				a.entry = r.Server.Spawn(nil, g.typesOf(e.Components)...)
				result.Spawns++
			}
			next[e.ID] = g.dress(a, e)
		}
		for _, e := range last {
			if _, stays := next[e.ID]; !stays {
				actors[e.ID].entry.Remove()
			}
		}
		actors, last, rows, result.Ticks = next, frame.Entities, rows+len(next), result.Ticks+1
		if err := r.Run(1); err != nil {
			return nil, fmt.Errorf("tick %d: %w", frame.Tick, err)
		}
		if err := g.compare(r.Clients[0], frame, actors); err != nil && result.Exact {
			result.Exact, result.Mismatch = false, fmt.Sprintf("tick %d: %v", frame.Tick, err)
		}
		progress(1)
	}
	payload, headers := rig.Sent(r.Server)
	result.average(payload-joinPayload, headers-joinHeaders, rows)
	return &result, nil
}

func (g *Game) typesOf(components []int) (types []donburi.IComponentType) {
	for _, i := range components {
		types = append(types, g.standIns[i].types...)
	}
	return types
}

// parts yields each of an entity's components, by its index, with its values.
func (g *Game) parts(e *format.Entity) iter.Seq2[int, []format.Value] {
	return func(yield func(int, []format.Value) bool) {
		values := e.Values
		for _, i := range e.Components {
			n := len(g.recording.Components[i].Fields)
			if !yield(i, values[:n]) {
				return
			}
			values = values[n:]
		}
	}
}

func (g *Game) dress(a actor, e *format.Entity) actor {
	if !slices.Equal(a.components, e.Components) {
		types := g.typesOf(e.Components)
		for _, t := range types {
			a.entry.AddComponent(t)
		}
		for _, t := range g.typesOf(a.components) {
			if !slices.Contains(types, t) {
				a.entry.RemoveComponent(t)
			}
		}
	}
	for i, values := range g.parts(e) {
		g.standIns[i].set(a.entry, values)
	}
	return actor{a.entry, e.Components}
}

func (g *Game) compare(client *rig.Client, frame *format.Frame, actors map[ecs.NetID]actor) error {
	for _, e := range frame.Entities {
		entry, ok := client.Entry(ecs.ID(actors[e.ID].entry))
		if !ok {
			return fmt.Errorf("the client lacks id %d", e.ID)
		}
		for i, values := range g.parts(e) {
			if !g.standIns[i].holds(entry, values) {
				return fmt.Errorf("the client has another %q for id %d", g.recording.Components[i].Name, e.ID)
			}
		}
	}
	if client.Entities != len(frame.Entities) {
		return fmt.Errorf("there are %d entities, but the client has %d", len(frame.Entities), client.Entities)
	}
	return nil
}
