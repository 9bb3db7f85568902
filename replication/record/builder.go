package record

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/record/format"
)

// frameBuilder subscribes to a server, and turns each of its snapshots into a frame, for a recorder, a window or a relay.
type frameBuilder struct {
	header     format.Header
	inst       *plan.Instance
	world      *serverworld.World
	subscriber *serverworld.Subscriber
	onFrame    func(*format.Frame)
	// keepsPauses says that paused ticks are counted and have frames. Otherwise ticks have the game's own numbers.
	keepsPauses bool

	components  map[*plan.ComponentSpec]*recordedComponent
	byArchetype map[any][]*recordedComponent // the cache of componentsOf
	env         schema.Env                   // turns a reference into its id, and leaves it as that
	column      [1]*schema.Value             // of one value; a literal would be allocated each time

	level      string
	events     []format.Event              // since the last frame
	lastTick   int64                       // of the last frame
	heldBack   bool                        // a snapshot since then has had no frame
	last, next map[ecs.NetID]trackedEntity // the last frame's entities, and an empty map for the next's
	scratch    format.Entity
}

// recordedComponent is a component spec that observers are sent.
type recordedComponent struct {
	*plan.ComponentSpec
	index   int // in the header's components
	fields  []fieldCodec
	lanes   []uint32      // scratch
	rounded *schema.Value // scratch: the numbers of a value, as they reach an observer
}

// trackedEntity is a frame's entity, with the server's count of its teleports by then.
type trackedEntity struct {
	*format.Entity
	teleports uint8
}

// newFrameBuilder calls onFrame after each of the server's snapshots, and onClose when that closes, until unsubscribe.
func newFrameBuilder(srv *replication.Server, onFrame func(*format.Frame), onClose func()) *frameBuilder {
	b := &frameBuilder{
		inst: plan.InstanceOf(srv), world: plan.Unwrap(srv), level: srv.Level(), onFrame: onFrame,
		components: map[*plan.ComponentSpec]*recordedComponent{}, byArchetype: map[any][]*recordedComponent{},
		last: map[ecs.NetID]trackedEntity{}, next: map[ecs.NetID]trackedEntity{},
	}
	b.env = schema.Env{ToWire: b.toWire, FromWire: func(id uint32) uint64 { return uint64(id) }}
	b.buildHeader()
	b.subscriber = &serverworld.Subscriber{
		OnSnapshot: b.onSnapshot, OnMessage: b.addMessage, OnLevel: b.addLevelChange, OnClose: onClose,
	}
	b.world.Subscribers = append(b.world.Subscribers, b.subscriber)
	return b
}

func (b *frameBuilder) unsubscribe() {
	others := slices.Clone(b.world.Subscribers) // the server may be going through the list
	b.world.Subscribers = slices.DeleteFunc(others, func(s *serverworld.Subscriber) bool { return s == b.subscriber })
}

func (b *frameBuilder) buildHeader() {
	inst, h := b.inst, &b.header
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
			if spec := k.Specs[i]; plan.Observer.Receives(spec.Audience) && b.components[spec] == nil {
				b.addComponent(spec)
			}
		}
	}
	for _, m := range inst.Messages {
		h.Messages = append(h.Messages, format.Message{Name: m.Name, Outline: m.Packed.String()})
	}
}

func (b *frameBuilder) addComponent(spec *plan.ComponentSpec) {
	c := &recordedComponent{spec, len(b.header.Components), fieldCodecsOf(spec), spec.ToObservers.NewRow().Lanes, spec.NewValue()}
	b.components[spec] = c
	described := format.Component{Name: spec.Name, Simulated: spec.Authority == plan.ClientSimulated, Fields: []format.Field{}}
	for _, f := range c.fields {
		described.Fields = append(described.Fields, f.Field)
	}
	b.header.Components = append(b.header.Components, described)
}

func (b *frameBuilder) toWire(entity uint64) uint32 {
	e, _ := plan.Entry(b.inst.World, donburi.Entity(entity))
	return uint32(ecs.ID(e)) // 0 if it has gone
}

func (b *frameBuilder) addLevelChange(level string) {
	b.level = level
	b.events = append(b.events, format.Event{Message: format.LevelChange, Body: level})
}

func (b *frameBuilder) addMessage(m *plan.Message, target, _ uint32, value reflect.Value) {
	// No error is expected, since the server has just encoded the same value.
	if body, err := b.env.Packer.Marshal(m.Packed.Lenient(), value, b.env.ToWire); err == nil {
		b.events = append(b.events, format.Event{Message: m.Index, Target: ecs.NetID(target), Body: string(body)})
	}
}

// onSnapshot makes a frame. What happens in a pause waits for the first frame after it, unless that would be too much for one.
func (b *frameBuilder) onSnapshot() {
	tick := b.inst.Pass.Tick
	if !b.keepsPauses {
		tick = b.inst.Pace.NumberOf(tick)
	}
	b.heldBack = true
	if tick > b.lastTick {
		b.emit(tick)
	} else if len(b.events) > maxEvents/2 || countLevelChanges(b.events) > maxLevels/2 {
		b.flush()
	}
}

// flush makes a frame of what has happened in a pause so far.
func (b *frameBuilder) flush() {
	if b.heldBack {
		b.emit(b.lastTick + 1)
	}
}

func (b *frameBuilder) emit(tick int64) {
	b.lastTick, b.heldBack = tick, false
	b.onFrame(b.buildFrame(tick))
}

func (b *frameBuilder) buildFrame(tick int64) *format.Frame {
	f := &format.Frame{Tick: tick, Level: b.level, Events: b.events, Entities: make([]*format.Entity, 0, len(b.last))}
	b.world.Each(func(entry *donburi.Entry, m *plan.Meta) {
		e := b.buildEntity(entry, m)
		b.next[e.ID] = e
		f.Entities = append(f.Entities, e.Entity)
	})
	slices.SortFunc(f.Entities, func(x, y *format.Entity) int { return cmp.Compare(x.ID, y.ID) })
	clear(b.last)
	b.last, b.next = b.next, b.last
	b.events = nil
	return f
}

// buildEntity returns the last frame's entity if nothing about it has changed, so that frames can be compared by pointer.
func (b *frameBuilder) buildEntity(entry *donburi.Entry, m *plan.Meta) trackedEntity {
	old, known := b.last[ecs.NetID(m.ID)]
	teleports := b.world.Store.Teleports(m.ID)
	e := &b.scratch
	*e = format.Entity{
		ID: ecs.NetID(m.ID), Owner: ecs.PeerID(m.Owner), Kind: m.Kind.Index,
		Components: e.Components[:0], Values: e.Values[:0], Teleported: known && teleports != old.teleports,
	}
	components := b.componentsOf(entry)
	for _, c := range components {
		e.Components = append(e.Components, c.index)
	}
	var oldValues []format.Value
	same := known && sameDescription(old.Entity, e)
	if same {
		oldValues = old.Values
	}
	for _, c := range components {
		e.Values = b.appendValues(e.Values, oldValues, c, c.ValueIn(entry))
	}
	if same && !old.Teleported && !e.Teleported && slices.Equal(oldValues, e.Values) {
		return old
	}
	cur := *e
	cur.Values = slices.Clone(e.Values)
	if same {
		cur.Components = old.Components
	} else {
		cur.Components = slices.Clone(e.Components)
	}
	return trackedEntity{&cur, teleports}
}

// componentsOf returns those of an entity's components that are recorded, in the header's order.
func (b *frameBuilder) componentsOf(e *donburi.Entry) []*recordedComponent {
	components, ok := b.byArchetype[e.Archetype()]
	if !ok {
		for _, spec := range b.inst.KindOf(e.Archetype().ComponentTypes()).Specs {
			if c := b.components[spec]; c != nil && e.HasComponent(spec.Type) {
				components = append(components, c)
			}
		}
		b.byArchetype[e.Archetype()] = components
	}
	return components
}

// appendValues appends the fields of one component's value. Old is all of the entity's values in the last frame, or nil.
func (b *frameBuilder) appendValues(values, old []format.Value, c *recordedComponent, value *schema.Value) []format.Value {
	// A round trip through the lanes rounds and clamps the numbers as the wire does.
	b.column[0] = value
	c.ToObservers.CaptureLanes(&b.env, b.column[:], c.lanes, 0)
	b.column[0] = c.rounded
	c.ToObservers.ApplyLanes(&b.env, b.column[:], c.lanes, 0)
	for i := range c.fields {
		var v format.Value
		switch f := &c.fields[i]; {
		case f.source.Class == schema.Quaternion:
			v.Number = f.number(value) // rounding a rotation twice could move it
		case f.Type.IsNumber():
			v.Number = f.number(c.rounded)
		default:
			if old != nil {
				v = old[len(values)]
			}
			v.Bytes = f.blob.Capture(&b.env, value, v.Bytes)
		}
		values = append(values, v)
	}
	return values
}
