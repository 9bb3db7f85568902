package record

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/record/format"
)

// stage is a server that runs no game code: at each tick its world takes on the frames that are due.
type stage struct {
	*cast
	server *replication.Server
	inst   *plan.Instance
	world  *serverworld.World
	packer pack.Packer

	queue    []*format.Frame
	shown    []*format.Entity
	entities map[ecs.NetID]donburi.Entity
	err      error
}

// newStage returns an empty stage, whose last tick was the given one.
func newStage(game *ecs.Game, h *format.Header, tick int64, level string, opts *replication.ServerOptions) (*stage, error) {
	server, err := replication.NewServer(game, ecs.NewWorld(), opts)
	if err != nil {
		return nil, err
	}
	inst := plan.InstanceOf(server)
	inst.Plan = atRates(inst.Plan, h)
	s := &stage{cast: newCast(inst.Plan, h), server: server, inst: inst, world: plan.Unwrap(server), entities: map[ecs.NetID]donburi.Entity{}}
	for _, c := range inst.Components {
		if c.Resource {
			plan.ResourceEntry(inst.World, c.Type).Remove() // frames bring their own
		}
	}
	s.world.StartPlayback(tick, s.showDue)
	server.ChangeLevel(level)
	return s, nil
}

// showDue shows the queued frames up to a tick.
func (s *stage) showDue(tick int64) {
	for len(s.queue) > 0 && s.queue[0].Tick <= tick {
		s.show(s.queue[0])
		s.queue[0] = nil
		s.queue = s.queue[1:]
	}
}

// atRates returns a plan with a recording's rates, at which alone its tick numbers make sense.
func atRates(p *plan.Plan, h *format.Header) *plan.Plan {
	if p.TickRate == h.TickRate && p.SendRate == h.SendRate {
		return p
	}
	p = new(*p)
	p.TickRate, p.SendRate, p.ClientSendRate = h.TickRate, h.SendRate, h.TickRate
	return p
}

func (s *stage) update(now time.Time, tick int64) error {
	s.world.Playback.DueTick = tick
	if err := s.server.Update(now); err != nil {
		return err
	}
	return s.err
}

// show spawns first and despawns last, so that references and messages find their entities.
func (s *stage) show(f *format.Frame) {
	for was, is := range pairs(s.shown, f.Entities) {
		if is != nil && is != was && (was == nil || !alike(was, is)) {
			s.dress(is)
		}
	}
	for was, is := range pairs(s.shown, f.Entities) {
		if is != nil && is != was {
			s.set(is)
		}
	}
	for _, event := range f.Events {
		s.play(event)
	}
	for was, is := range pairs(s.shown, f.Entities) {
		if is == nil {
			if e, ok := s.entry(was.ID); ok {
				e.Remove()
			}
			delete(s.entities, was.ID)
		}
	}
	s.shown = f.Entities
}

func (s *stage) entry(id ecs.NetID) (*donburi.Entry, bool) {
	if entity, ok := s.entities[id]; ok {
		return plan.Entry(s.inst.World, entity)
	}
	return nil, false
}

func (s *stage) entityOf(id uint32) uint64 { return uint64(s.entities[ecs.NetID(id)]) }

// dress gives an entity its components and its owner, and spawns it if need be.
func (s *stage) dress(is *format.Entity) {
	if len(s.inst.World.Archetypes()) > maxArchetypes {
		s.err = fmt.Errorf("tick %d: the entities have more than %d different sets of components", s.inst.Pass.Tick, maxArchetypes)
		return
	}
	outfit := s.outfit(s.inst.Plan, is)
	e, ok := s.entry(is.ID)
	if ok && (plan.MetaOf(e).Kind != s.inst.KindOf(outfit) || s.resourceIn(outfit) != s.resourceIn(e.Archetype().ComponentTypes())) {
		e.Remove()
		ok = false
	}
	if !ok {
		e = s.world.SpawnWithID(outfit, uint32(is.ID))
		s.entities[is.ID] = e.Entity()
	}
	for _, t := range outfit {
		s.inst.ReserveArchetypes()
		e.AddComponent(t)
	}
	for _, t := range slices.Clone(e.Archetype().ComponentTypes()) {
		if s.inst.Lookup(t).Component != nil && !slices.Contains(outfit, t) {
			s.inst.ReserveArchetypes()
			e.RemoveComponent(t)
		}
	}
	owner := is.Owner
	if owner/serverworld.FirstSpectatorID == 1 { // a made-up id, which could be a watcher's
		owner += 2 * serverworld.FirstSpectatorID
	}
	ecs.SetOwner(e, owner)
}

// resourceIn returns the resource that these are the components of, or nil.
func (s *stage) resourceIn(types []donburi.IComponentType) *plan.Component {
	if c := s.inst.Lookup(types[0]).Component; c != nil && c.Resource {
		return c
	}
	return nil
}

func (s *stage) set(is *format.Entity) {
	e, ok := s.entry(is.ID)
	if !ok {
		return
	}
	meta, values := plan.MetaOf(e), is.Values
	for _, i := range is.Components {
		fields := s.header.Components[i].Fields
		if own := s.components[i]; own != nil && e.HasComponent(own.Type) {
			component, links := own.ValueIn(e), s.links(role{i, meta.Kind.Specs[own.Index]})
			for n := range links {
				l := &links[n]
				l.set(component, &fields[l.field], values[l.field], &s.packer, s.entityOf)
			}
		}
		values = values[len(fields):]
	}
	if is.Teleported {
		s.world.Teleport(meta)
	}
}

func (s *stage) play(event format.Event) {
	if event.Message == format.LevelChange {
		s.server.ChangeLevel(event.Body, plan.MetaType) // the frame says what stays
		return
	}
	m, to := s.messages[event.Message], plan.Address{Type: plan.ToAllBut}
	if m == nil {
		return
	}
	if event.Target != 0 {
		to = plan.Address{Type: plan.ToEntity, Entity: s.entities[event.Target]}
	}
	if value := reflect.New(m.Type); s.packer.Unmarshal(m.Packed.Lasting(), []byte(event.Body), value, s.entityOf) == nil {
		_ = s.world.Send(m, to, value) // it fails for an entity that no snapshot held, and for a watcher who is megabytes behind
	}
}
