package trace

import (
	"fmt"
	"iter"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record/format"
)

// serverEntity is the server's entity for a recorded one, with the indices of its recorded components.
type serverEntity struct {
	entry      *donburi.Entry
	components []int
}

// Play is [PlayCSV] for a recording, each of whose frames is one tick.
func (g *Game) Play(age int, progress func(frames int)) (*Result, error) {
	m, err := newMeter(g.game, age, g.result)
	if err != nil {
		return nil, err
	}
	m.Stride = 1
	var entities map[ecs.NetID]serverEntity
	var last []*format.Entity
	for frame, err := range g.recording.Frames() {
		if m.Ticks == g.Frames {
			break // the recording is cut short here
		}
		if err != nil {
			return nil, err
		}
		next := make(map[ecs.NetID]serverEntity, len(frame.Entities))
		for _, e := range frame.Entities {
			a, ok := entities[e.ID]
			if !ok {
				a.entry = m.harness.Server.Spawn(nil, g.typesOf(e.Components)...)
				m.Spawns++
			}
			next[e.ID] = g.syncComponents(a, e)
		}
		for _, e := range last {
			if _, stays := next[e.ID]; !stays {
				entities[e.ID].entry.Remove()
			}
		}
		entities, last = next, frame.Entities
		compare := func() error { return g.compare(m.harness.Clients[0], frame, entities) }
		if err := m.step(frame.Tick, len(entities), compare); err != nil {
			return nil, err
		}
		progress(1)
	}
	return m.finish(), nil
}

func (g *Game) typesOf(components []int) (types []donburi.IComponentType) {
	for _, i := range components {
		types = append(types, g.proxies[i].types...)
	}
	return types
}

// componentValues yields the index and the values of each of an entity's components.
func (g *Game) componentValues(e *format.Entity) iter.Seq2[int, []format.Value] {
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

// syncComponents gives the server's entity the components and values of the recorded one.
func (g *Game) syncComponents(a serverEntity, e *format.Entity) serverEntity {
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
	for i, values := range g.componentValues(e) {
		g.proxies[i].set(a.entry, values)
	}
	return serverEntity{a.entry, e.Components}
}

// compare returns an error unless the client's world equals the frame.
func (g *Game) compare(client *harness.Client, frame *format.Frame, entities map[ecs.NetID]serverEntity) error {
	for _, e := range frame.Entities {
		entry, ok := client.Entry(ecs.ID(entities[e.ID].entry))
		if !ok {
			return fmt.Errorf("the client lacks id %d", e.ID)
		}
		for i, values := range g.componentValues(e) {
			if !g.proxies[i].equals(entry, values) {
				return fmt.Errorf("the client has another %q for id %d", g.recording.Components[i].Name, e.ID)
			}
		}
	}
	if client.Entities != len(frame.Entities) {
		return fmt.Errorf("there are %d entities, but the client has %d", len(frame.Entities), client.Entities)
	}
	return nil
}
