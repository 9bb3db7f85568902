package serverworld

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/message"
)

// This file makes World a [plan.Driver], whose comments describe each method.

// Spawn implements plan.Driver.
func (s *World) Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry {
	kind := s.inst.KindOf(components)
	w := s.inst.World
	s.inst.ReserveArchetypes()
	e := w.Entry(w.Create(kind.ComponentsFor(plan.ServerRole, components)...))
	m := plan.MetaType.Get(e)
	m.Owner, m.SpawnKey, m.Kind = cmp.Or(m.Owner, owner), key, kind // the world's OnCreate may have set an owner, and handlers
	s.register(e, m)
	return e
}

// Despawn implements plan.Driver.
func (s *World) Despawn(e *donburi.Entry) {
	if !e.Valid() {
		return
	}
	m := plan.MetaOf(e)
	if record, ok := recordOf(m); ok && m.Kind.Reliable && record.full == nil {
		m.PendingDespawn, s.shortLived = true, append(s.shortLived, e.Entity())
		return
	}
	e.Remove()
}

// Teleport implements plan.Driver.
func (s *World) Teleport(m *plan.Meta) {
	if e, ok := recordOf(m); ok && !e.teleported {
		e.teleported, s.teleported = true, append(s.teleported, e)
	}
}

// Recall implements plan.Driver.
func (s *World) Recall(m *plan.Meta, p *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	e, ok := recordOf(m)
	return ok && e.rewind != nil && e.rewind.Recall(p, tick, value)
}

// MarkAccessed implements plan.Driver. The server has nothing to undo.
func (*World) MarkAccessed(*plan.Meta) {}

// Interact implements plan.Driver. The server predicts nothing.
func (*World) Interact(*plan.Meta) {}

// Confirmed implements plan.Driver. The server's present value is the confirmed one.
func (*World) Confirmed(*plan.Meta, *plan.ComponentSpec, *schema.Value) {}

// EnterShared implements plan.Driver. What the server wrote to a client's component before this overrules that client.
func (s *World) EnterShared() {
	for _, c := range s.Clients {
		c.Uplink.DetectOverrules()
	}
}

// LeaveShared implements plan.Driver. What shared systems wrote to a client's component is undone, since that client runs them too.
func (s *World) LeaveShared() {
	for _, c := range s.Clients {
		c.Uplink.UndoSharedWrites()
	}
}

// Send implements plan.Driver.
func (s *World) Send(m *plan.Message, to plan.Address, value reflect.Value) error {
	if s.Closed {
		return message.Unreachable("the server is closed")
	}
	recipients, except := s.Clients, to.Peer
	target := uint32(0)
	switch to.Type {
	case plan.ToAllBut:
	case plan.ToEntity:
		target = cmp.Or(to.ID, s.toWire(uint64(to.Entity)))
		if target == 0 {
			return message.Unreachable("the entity has gone or is not replicated")
		}
	case plan.ToPeer:
		c := s.clients[to.Peer]
		if c == nil || c.Left != nil {
			return message.Unreachable(fmt.Sprint("there is no player ", to.Peer))
		}
		recipients, except = []*Client{c}, 0
	default:
		return message.Unreachable("the server sends to players and entities")
	}

	envelope, err := s.Dispatcher.Encode(m, target, value)
	if err != nil {
		return err
	}
	if to.Type != plan.ToPeer {
		for _, subscriber := range s.Subscribers {
			subscriber.OnMessage(m, target, value)
		}
	}
	var shared []byte // the same bytes do for all, unless the message names entities
	if len(envelope.Awaited) == 0 {
		shared = envelope.Bytes()
	}
	for _, c := range recipients {
		if c.ID == except || c.Left != nil || !c.ShouldQueue(m) {
			continue
		}
		if full := c.Outbox.Add(envelope, shared); full != nil {
			err = errors.Join(err, fmt.Errorf("player %d: %w", c.ID, full))
		}
	}
	return err
}
