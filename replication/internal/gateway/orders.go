package gateway

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// order is any frame from a client.
type order struct {
	Type    string             `msgpack:"type"`
	Version int                `msgpack:"version"`
	Token   string             `msgpack:"token"`
	Window  uint16             `msgpack:"window"`
	ID      uint32             `msgpack:"id"`
	Kind    string             `msgpack:"kind"`
	Set     values             `msgpack:"set"`
	Seen    float64            `msgpack:"seen"`
	Name    string             `msgpack:"name"`
	Entity  uint32             `msgpack:"entity"`
	Value   msgpack.RawMessage `msgpack:"value"`
}

var orderType, _ = named(reflect.TypeFor[order]()) // it holds nothing that cannot travel

func (s *remoteClient) parse(frame []byte) (*order, error) {
	o := new(order)
	err := s.packer.Unmarshal(orderType, frame, reflect.ValueOf(o), nil)
	if _, inField := errors.AsType[*pack.FieldError](err); err != nil && !inField {
		err = fmt.Errorf("a frame is one MessagePack map: %w", err)
	}
	return o, err
}

// wrong says what is wrong with a field, whose name may be the client's own text.
func wrong(field, format string, args ...any) error {
	return pack.Within(fmt.Sprintf("%.128s", strings.ToValidUTF8(field, "?")), fmt.Errorf(format, args...))
}

// obey carries out a frame whole, or not at all.
func (s *remoteClient) obey(frame []byte) error {
	o, err := s.parse(frame)
	switch {
	case err != nil:
		return err
	case o.Type == "ack":
		s.unacked = max(s.unacked-1, 0)
		return nil
	case s.inst.Self == 0:
		return errors.New("the client has not been admitted yet; wait for the welcome")
	case o.Type == "write":
		return s.write(o)
	case o.Type == "message":
		return s.send(o)
	case o.Type == "spawn":
		return s.spawn(o)
	case o.Type == "despawn":
		return s.despawn(o)
	}
	return wrong("type", "it must be ack, write, message, spawn or despawn, not %.64q", o.Type)
}

func (s *remoteClient) own(id uint32) (*donburi.Entry, error) {
	e, ok := s.client.Entry(ecs.NetID(id))
	if !ok || id == 0 || !ecs.IsMine(e) {
		return nil, wrong("id", "this client owns no entity %d", id)
	}
	return e, nil
}

func (s *remoteClient) write(o *order) error {
	e, err := s.own(o.ID)
	if err != nil {
		return err
	}
	drafts, err := s.draft(plan.MetaOf(e).Kind, o.Set, func(c *component) pointer {
		if !e.HasComponent(c.Type) {
			return nil
		}
		return c.ValueIn(e)
	})
	if err != nil {
		return err
	}
	for _, d := range drafts {
		s.adopt(e, d)
	}
	if o.Seen > 0 && s.inst.LagCompensated {
		s.lag = min(max(float64(s.client.Predictor.Now()+1)-o.Seen, 1), s.inst.Ticks(plan.MaxRewind))
	}
	return nil
}

// draft is a component's next value.
type draft struct {
	*component
	value   pointer
	written []int // fields
}

// draft applies a client's values to copies of the components that held returns.
func (s *remoteClient) draft(kind *plan.Kind, set values, held func(*component) pointer) ([]draft, error) {
	var drafts []draft
	for _, name := range slices.Sorted(maps.Keys(set)) {
		index, ok := s.words.components[name]
		if !ok {
			return nil, wrong(name, "the game has no such component")
		}
		c := s.words.parts[kind.Index][index]
		if c.FromOwner == nil {
			return nil, wrong(name, "a client writes only inputs and what is client-authoritative")
		}
		old := held(c)
		if old == nil {
			return nil, wrong(name, "the entity does not have it")
		}
		d := draft{component: c, value: c.NewValue()}
		c.Copy(d.value, old)
		c.ClearEvents(d.value)
		for _, key := range slices.Sorted(maps.Keys(set[name])) {
			i, ok := c.byName[key]
			if !ok {
				return nil, wrong(name+"."+key, "there is no such field")
			}
			if err := s.decodeField(c.fields[i], d.value, set[name][key]); err != nil {
				return nil, pack.Within(c.fields[i].Name, err)
			}
			d.written = append(d.written, i)
		}
		drafts = append(drafts, d)
	}
	return drafts, nil
}

func (s *remoteClient) decodeField(f *field, value pointer, data msgpack.RawMessage) error {
	v := f.in(value)
	v.SetZero()
	if err := s.decode(f.named, data, v.Addr()); err != nil {
		return err
	}
	return f.check(v, func(t *pack.Type) ([]byte, error) { return s.packer.Marshal(t, v.Addr(), s.toWire) })
}

func (s *remoteClient) decode(t *pack.Type, data msgpack.RawMessage, into reflect.Value) error {
	if len(data) == 0 {
		data = []byte{msgpcode.Nil}
	}
	return s.packer.Unmarshal(t, data, into, s.fromWire)
}

// adopt makes a draft the entity's value. The client is not told what it has written itself.
func (s *remoteClient) adopt(e *donburi.Entry, d draft) {
	value := d.ValueIn(e)
	d.MoveEvents(d.value, value) // presses and sums that no tick has taken yet
	d.Copy(value, d.value)
	if p := s.told[uint32(ecs.ID(e))]; p != nil && p.fields[d.Index] != nil && d.Authority == plan.Client {
		for _, i := range d.written {
			s.note(&p.fields[d.Index][i], d.fields[i], value)
		}
	}
}

func (s *remoteClient) send(o *order) error {
	m, ok := s.words.messages[o.Name]
	if !ok {
		return wrong("name", "the game has no message %.64q", o.Name)
	}
	to := plan.Address{Type: plan.ToServer}
	if o.Entity != 0 {
		e, ok := s.client.Entry(ecs.NetID(o.Entity))
		if !ok {
			return wrong("entity", "this client sees no entity %d", o.Entity)
		}
		to = plan.Address{Type: plan.ToEntity, Entity: e.Entity(), ID: o.Entity}
	}
	value := reflect.New(m.Type)
	if err := s.decode(m.named, o.Value, value); err != nil {
		return pack.Within(m.Name, err)
	}
	return pack.Within(m.Name, s.inst.Driver.Send(m.Message, to, value))
}
