package record

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/record/format"
)

// maxArchetypes bounds the sets of components that frames may call for, each of which a world keeps for good.
const maxArchetypes = 4096

// frameServer is the server of a playback or a relay. It runs no game code: at each tick it applies the due frames to its world.
type frameServer struct {
	*replication.Server
	mapping *headerMapping
	inst    *plan.Instance
	world   *serverworld.World
	env     schema.Env

	queue    []*format.Frame              // yet to be applied, oldest first
	applied  []*format.Entity             // of the last frame that was applied
	entities map[ecs.NetID]donburi.Entity // by recorded id
	err      error                        // from applying a frame
}

// newFrameServer returns an empty server, whose last tick was the given one.
func newFrameServer(game *ecs.Game, h *format.Header, tick int64, level string, opts *replication.ServerOptions) (*frameServer, error) {
	server, err := replication.NewServer(game, ecs.NewWorld(), opts)
	if err != nil {
		return nil, err
	}
	inst := plan.InstanceOf(server)
	inst.Plan = withRecordedRates(inst.Plan, h)
	s := &frameServer{mapping: newHeaderMapping(inst.Plan, h), Server: server, inst: inst, world: plan.Unwrap(server), entities: map[ecs.NetID]donburi.Entity{}}
	s.env.FromWire = func(id uint32) uint64 { return uint64(s.entities[ecs.NetID(id)]) }
	for _, c := range inst.Components {
		if c.Resource {
			plan.ResourceEntry(inst.World, c.Type).Remove() // frames bring their own
		}
	}
	s.world.StartPlayback(tick, s.applyDue)
	server.ChangeLevel(level)
	return s, nil
}

// applyDue applies the queued frames up to a tick.
func (s *frameServer) applyDue(tick int64) {
	for len(s.queue) > 0 && s.queue[0].Tick <= tick {
		s.applyFrame(s.queue[0])
		s.queue[0] = nil
		s.queue = s.queue[1:]
	}
}

// withRecordedRates returns a plan with a recording's rates, since its tick numbers make sense only at those.
func withRecordedRates(p *plan.Plan, h *format.Header) *plan.Plan {
	if p.TickRate == h.TickRate && p.SendRate == h.SendRate {
		return p
	}
	p = new(*p)
	p.TickRate, p.SendRate, p.ClientSendRate = h.TickRate, h.SendRate, h.TickRate
	return p
}

// update runs the server up to a tick.
func (s *frameServer) update(now time.Time, tick int64) error {
	s.world.Playback.DueTick = tick
	err := s.Update(now)
	return cmp.Or(err, s.err)
}

// applyFrame spawns first and despawns last, so that references and messages find their entities.
func (s *frameServer) applyFrame(f *format.Frame) {
	for old, cur := range pairByID(s.applied, f.Entities) {
		if cur != nil && cur != old && (old == nil || !sameDescription(old, cur)) {
			s.syncComponents(cur)
		}
	}
	for old, cur := range pairByID(s.applied, f.Entities) {
		if cur != nil && cur != old {
			s.applyValues(cur)
		}
	}
	for _, event := range f.Events {
		s.applyEvent(event)
	}
	for old, cur := range pairByID(s.applied, f.Entities) {
		if cur == nil {
			if e, ok := s.entry(old.ID); ok {
				e.Remove()
			}
			delete(s.entities, old.ID)
		}
	}
	s.applied = f.Entities
}

func (s *frameServer) entry(id ecs.NetID) (*donburi.Entry, bool) {
	return plan.Entry(s.inst.World, s.entities[id]) // an unknown id gives donburi.Null, which is no entity
}

// syncComponents gives an entity its components and its owner, and spawns it
// if it is new. One that becomes another kind or resource is spawned anew.
func (s *frameServer) syncComponents(recorded *format.Entity) {
	if len(s.inst.World.Archetypes()) > maxArchetypes {
		s.err = fmt.Errorf("tick %d: the entities have more than %d different sets of components", s.inst.Pass.Tick, maxArchetypes)
		return
	}
	types := s.mapping.componentTypes(s.inst.Plan, recorded)
	e, ok := s.entry(recorded.ID)
	if ok && (plan.MetaOf(e).Kind != s.inst.KindOf(types) || s.resourceIn(types) != s.resourceIn(e.Archetype().ComponentTypes())) {
		e.Remove()
		ok = false
	}
	if !ok {
		e = s.world.SpawnWithID(types, uint32(recorded.ID))
		s.entities[recorded.ID] = e.Entity()
	}
	for _, t := range types {
		s.inst.ReserveArchetypes()
		e.AddComponent(t)
	}
	for _, t := range slices.Clone(e.Archetype().ComponentTypes()) {
		if s.inst.Lookup(t).Component != nil && !slices.Contains(types, t) {
			s.inst.ReserveArchetypes()
			e.RemoveComponent(t)
		}
	}
	owner := recorded.Owner
	if owner/plan.FirstSpectatorID == 1 { // it could be a watcher's id, and watchers own nothing
		owner += 2 * plan.FirstSpectatorID
	}
	ecs.SetOwner(e, owner)
}

// resourceIn returns the resource that these are the components of, or nil.
func (s *frameServer) resourceIn(types []donburi.IComponentType) *plan.Component {
	if c := s.inst.Lookup(types[0]).Component; c != nil && c.Resource {
		return c
	}
	return nil
}

func (s *frameServer) applyValues(recorded *format.Entity) {
	e, ok := s.entry(recorded.ID)
	if !ok {
		return
	}
	meta, values := plan.MetaOf(e), recorded.Values
	meta.MarkChanged()
	for _, i := range recorded.Components {
		fields := s.mapping.header.Components[i].Fields
		if c := s.mapping.components[i]; c != nil && e.HasComponent(c.Type) {
			component, mapped := c.ValueIn(e), s.mapping.fieldsFor(i, meta.Kind.Specs[c.Index])
			for n := range mapped {
				f := &mapped[n]
				f.set(&s.env, component, &fields[f.index], values[f.index])
			}
		}
		values = values[len(fields):]
	}
	if recorded.Teleported {
		s.world.Teleport(meta)
	}
}

func (s *frameServer) applyEvent(event format.Event) {
	if event.Message == format.LevelChange {
		s.ChangeLevel(event.Body, plan.MetaType) // it keeps every entity, since the frame says which of them go
		return
	}
	m, to := s.mapping.messages[event.Message], plan.Address{Type: plan.ToAllBut}
	if m == nil {
		return
	}
	if event.Target != 0 {
		to = plan.Address{Type: plan.ToEntity, Entity: s.entities[event.Target]}
	}
	value := reflect.New(m.Type)
	if err := s.env.Packer.Unmarshal(m.Packed.Lenient(), []byte(event.Body), value, s.env.FromWire); err == nil {
		_ = s.world.Send(m, to, value) // it fails for an entity that no snapshot held, and for a watcher who is megabytes behind
	}
}
