package gateway

import (
	"bytes"
	"iter"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// picture is what a client has been told of the world.
type picture struct {
	told   map[uint32]*portrait // by id
	toldAt int64                // how many datagrams had come from the server by then
	passes int64                // of tellAll
}

// portrait is what a client has been told of an entity.
type portrait struct {
	owner uint32
	// fields holds each component's encoded fields, by its index, or nil if the entity lacks it.
	fields [][]msgpack.RawMessage
	pass   int64 // the last that met the entity
}

// entities yields the replicated entities, without a query: those share a cache between worlds.
func (s *remoteClient) entities() iter.Seq[*donburi.Entry] {
	return func(yield func(*donburi.Entry) bool) {
		for _, a := range s.inst.World.Archetypes() {
			if !slices.Contains(a.ComponentTypes(), donburi.IComponentType(plan.MetaType)) {
				continue
			}
			for _, e := range a.Entities() {
				if !yield(s.inst.World.Entry(e)) {
					return
				}
			}
		}
	}
}

// tellAll brings the client up to date.
func (s *remoteClient) tellAll() {
	s.passes++
	for e := range s.entities() {
		s.tell(e)
	}
	var gone []uint32
	for id, p := range s.told {
		if p.pass != s.passes {
			gone = append(gone, id)
		}
	}
	slices.Sort(gone)
	for _, id := range gone {
		delete(s.told, id)
		s.out.add(changeEvent{Type: "despawn", ID: id})
	}
}

// introduce tells of an entity at once, unless the client knows it.
func (s *remoteClient) introduce(e *donburi.Entry) {
	if s.told[uint32(ecs.ID(e))] == nil {
		s.tell(e)
	}
}

func (s *remoteClient) tell(e *donburi.Entry) {
	m := plan.MetaOf(e)
	if m.ID == 0 {
		return
	}
	p := s.told[m.ID]
	if p != nil && p.owner == m.Owner {
		if set, remove := s.compare(e, p); set != nil || remove != nil {
			s.out.add(changeEvent{"change", m.ID, set, remove})
		}
		return
	}
	event := wholeEvent{Type: "owner", ID: m.ID, Kind: m.Kind.Name, Owner: m.Owner, Set: values{}}
	if p == nil {
		event.Type, event.Frame = "spawn", s.claims[e.Entity()]
		delete(s.claims, e.Entity())
	}
	p = &portrait{owner: m.Owner, fields: make([][]msgpack.RawMessage, len(s.inst.Components))}
	if set, _ := s.compare(e, p); set != nil {
		event.Set = set
	}
	s.told[m.ID] = p
	s.out.add(event)
}

// compare updates a portrait, and returns how it differed.
func (s *remoteClient) compare(e *donburi.Entry, p *portrait) (set values, remove []string) {
	m, role := plan.MetaOf(e), plan.Observer
	if p.pass = s.passes; m.Mine() {
		role = plan.Owner
	}
	for i, c := range s.words.parts[m.Kind.Index] {
		if !e.HasComponent(c.Type) {
			if p.fields[i] != nil {
				p.fields[i], remove = nil, append(remove, c.Name)
			}
			continue
		}
		var changed map[string]msgpack.RawMessage
		if p.fields[i] == nil {
			p.fields[i], changed = make([]msgpack.RawMessage, len(c.fields)), map[string]msgpack.RawMessage{}
		}
		value := c.ValueIn(e)
		for j, f := range c.fields {
			if c.Authority == plan.Input || !role.Receives(f.Audience) || !s.note(&p.fields[i][j], f, value) {
				continue
			}
			if changed == nil {
				changed = map[string]msgpack.RawMessage{}
			}
			changed[f.name] = p.fields[i][j]
		}
		if changed != nil {
			if set == nil {
				set = values{}
			}
			set[c.Name] = changed
		}
	}
	return set, remove
}

// note encodes a field of a component into told, and reports whether that has changed it.
func (s *remoteClient) note(told *msgpack.RawMessage, f *field, value pointer) bool {
	data, err := s.packer.Marshal(f.named, f.in(value).Addr(), s.toWire)
	if err != nil || bytes.Equal(data, *told) { // like the compact encoding, it keeps the last value that it could send
		return false
	}
	*told = append((*told)[:0], data...)
	return true
}

func (s *remoteClient) toWire(local uint64) uint32 {
	if e, ok := ecs.Entry(s.inst.World, donburi.Entity(local)); ok {
		return uint32(ecs.ID(e))
	}
	return 0
}

func (s *remoteClient) fromWire(id uint32) uint64 {
	if e, ok := s.client.Entry(ecs.NetID(id)); ok && id != 0 {
		return uint64(e.Entity())
	}
	return uint64(donburi.Null)
}
