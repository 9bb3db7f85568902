package record

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/record/format"
)

// camera is a witness that turns a server's snapshots into frames.
type camera struct {
	header     format.Header
	inst       *plan.Instance
	world      *serverworld.World
	subscriber *serverworld.Subscriber
	take       func(*format.Frame)
	closed     func() // may be nil

	subjects map[*plan.ComponentSpec]*subject
	outfits  map[any][]*subject // by archetype
	env      schema.Env
	column   [1]*schema.Value // of one value; a literal would be allocated each time
	packer   pack.Packer

	level      string
	events     []format.Event
	last, next map[ecs.NetID]sighting
	scratch    format.Entity
}

// subject is a part that observers are sent.
type subject struct {
	*plan.ComponentSpec
	index  int // in the header's components
	leaves []leaf
	lanes  []uint32
	shown  *schema.Value // the numbers of a value, as they reach an observer
}

type sighting struct {
	*format.Entity
	warps uint8
}

// newCamera calls take with a frame after each of the server's snapshots, until it is removed.
func newCamera(srv *replication.Server, take func(*format.Frame)) *camera {
	inst := plan.InstanceOf(srv)
	c := &camera{
		inst: inst, world: plan.Unwrap(srv), take: take, level: srv.Level(),
		subjects: map[*plan.ComponentSpec]*subject{}, outfits: map[any][]*subject{},
		last: map[ecs.NetID]sighting{}, next: map[ecs.NetID]sighting{},
	}
	c.env.ToWire, c.env.FromWire = c.idOf, func(id uint32) uint64 { return uint64(id) }
	c.describe()
	c.subscriber = &serverworld.Subscriber{OnSnapshot: c.Captured, OnMessage: c.Sent, OnLevel: c.Entered, OnClose: c.Closed}
	c.world.Subscribers = append(c.world.Subscribers, c.subscriber)
	return c
}

func (c *camera) describe() {
	inst, h := c.inst, &c.header
	h.Game, h.TickRate, h.SendRate = inst.Name, inst.TickRate, inst.SendRate
	for _, k := range inst.Kinds {
		kind := format.Kind{Name: k.Name}
		for _, t := range k.Has {
			kind.Has = append(kind.Has, inst.Lookup(t).Component.Name)
		}
		h.Kinds = append(h.Kinds, kind)
	}
	for i := range inst.Components {
		for _, k := range inst.Kinds {
			if p := k.Specs[i]; observed(p) && c.subjects[p] == nil {
				c.addSubject(p)
			}
		}
	}
	for _, m := range inst.Messages {
		h.Messages = append(h.Messages, format.Message{Name: m.Name, Outline: m.Packed.String()})
	}
}

func (c *camera) addSubject(p *plan.ComponentSpec) {
	s := &subject{ComponentSpec: p, index: len(c.header.Components), leaves: leavesOf(p), lanes: p.ToObservers.NewRow().Lanes, shown: p.NewValue()}
	component := format.Component{Name: p.Name, Simulated: p.Authority == plan.Simulated, Fields: []format.Field{}}
	for _, l := range s.leaves {
		component.Fields = append(component.Fields, l.Field)
	}
	c.subjects[p], c.header.Components = s, append(c.header.Components, component)
}

func (c *camera) remove() {
	// A copy, since the server may be going through the list.
	c.world.Subscribers = slices.DeleteFunc(slices.Clone(c.world.Subscribers), func(s *serverworld.Subscriber) bool { return s == c.subscriber })
}

func (c *camera) idOf(entity uint64) uint32 {
	if e, ok := plan.Entry(c.inst.World, donburi.Entity(entity)); ok {
		return uint32(ecs.ID(e))
	}
	return 0
}

func (c *camera) Entered(level string) {
	c.level, c.events = level, append(c.events, format.Event{Message: format.LevelChange, Body: level})
}

func (c *camera) Sent(m *plan.Message, target uint32, value reflect.Value) {
	// The server has just encoded the same value.
	if body, err := c.packer.Marshal(m.Packed.Lasting(), value, c.env.ToWire); err == nil {
		c.events = append(c.events, format.Event{Message: m.Index, Target: ecs.NetID(target), Body: string(body)})
	}
}

func (c *camera) Closed() {
	if c.closed != nil {
		c.closed()
	}
}

func (c *camera) Captured() {
	f := &format.Frame{Tick: c.inst.Pass.Tick, Level: c.level, Events: c.events, Entities: make([]*format.Entity, 0, len(c.last))}
	c.world.Each(func(e *donburi.Entry, m *plan.Meta) {
		seen := c.see(e, m)
		c.next[seen.ID], f.Entities = seen, append(f.Entities, seen.Entity)
	})
	slices.SortFunc(f.Entities, func(a, b *format.Entity) int { return cmp.Compare(a.ID, b.ID) })
	clear(c.last)
	c.last, c.next, c.events = c.next, c.last, nil
	c.take(f)
}

// see returns the last frame's entity if nothing about it has changed.
func (c *camera) see(entry *donburi.Entry, m *plan.Meta) sighting {
	was, known := c.last[ecs.NetID(m.ID)]
	e, warps := &c.scratch, c.world.Store.Teleports(m.ID)
	*e = format.Entity{
		ID: ecs.NetID(m.ID), Owner: ecs.PeerID(m.Owner), Kind: m.Kind.Index,
		Components: e.Components[:0], Values: e.Values[:0], Teleported: known && warps != was.warps,
	}
	outfit := c.outfit(entry)
	for _, s := range outfit {
		e.Components = append(e.Components, s.index)
	}
	var old []format.Value
	same := known && alike(was.Entity, e)
	if same {
		old = was.Values
	}
	for _, s := range outfit {
		e.Values = c.read(e.Values, old, s, s.ValueIn(entry))
	}
	if same && !was.Teleported && !e.Teleported && slices.Equal(old, e.Values) {
		return was
	}
	is := *e
	if is.Values = slices.Clone(e.Values); same {
		is.Components = was.Components
	} else {
		is.Components = slices.Clone(e.Components)
	}
	return sighting{&is, warps}
}

func (c *camera) outfit(e *donburi.Entry) []*subject {
	outfit, ok := c.outfits[e.Archetype()]
	if !ok {
		for _, p := range c.inst.KindOf(e.Archetype().ComponentTypes()).Specs {
			if observed(p) && e.HasComponent(p.Type) {
				outfit = append(outfit, c.subjects[p])
			}
		}
		c.outfits[e.Archetype()] = outfit
	}
	return outfit
}

// read appends a component's values. Old is the whole entity's in the last frame, or nil.
func (c *camera) read(values, old []format.Value, s *subject, component *schema.Value) []format.Value {
	c.column[0] = component
	s.ToObservers.CaptureLanes(&c.env, c.column[:], s.lanes, 0)
	c.column[0] = s.shown
	s.ToObservers.ApplyLanes(&c.env, c.column[:], s.lanes, 0)
	for i := range s.leaves {
		var v format.Value
		switch l := &s.leaves[i]; {
		case l.source.Class == schema.Quaternion:
			v.Number = l.number(component) // rounding a rotation twice could move it
		case l.Type.IsNumber():
			v.Number = l.number(s.shown)
		default:
			if old != nil {
				v = old[len(values)]
			}
			// As on the wire, what fails to encode keeps its last value.
			if data, err := l.bytes(component, &c.packer, c.env.ToWire); err == nil && string(data) != v.Bytes {
				v.Bytes = string(data)
			}
		}
		values = append(values, v)
	}
	return values
}
