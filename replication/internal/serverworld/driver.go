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
func (w *World) Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry {
	plan.MustBeComponents("Spawn", components)
	kind := w.inst.KindOf(components)
	world := w.inst.World
	w.inst.ReserveArchetypes()
	e := world.Entry(world.Create(kind.ComponentsFor(plan.ServerRole, components)...))
	m := plan.MetaType.Get(e)
	m.Owner = cmp.Or(m.Owner, owner) // the world's OnCreate may have set an owner, and handlers
	m.SpawnKey, m.Kind = key, kind
	w.register(e, m)
	return e
}

// Despawn implements plan.Driver. An entity of a reliable kind that has never been captured stays until RemoveShortLived.
func (w *World) Despawn(e *donburi.Entry) {
	if !e.Valid() {
		return
	}
	m := plan.MetaOf(e)
	if state, ok := stateOf(m); ok && m.Kind.Reliable && state.full == nil {
		m.PendingDespawn = true
		w.noteDeadTarget(e.Entity())
		w.shortLived = append(w.shortLived, e.Entity())
		return
	}
	e.Remove()
}

// Teleport implements plan.Driver.
func (w *World) Teleport(m *plan.Meta) {
	e, ok := stateOf(m)
	if ok && e.own != nil {
		e.own.Teleport()
	}
	if ok && !e.teleported {
		m.NoteMetaChange()
		e.teleported = true
		w.teleported = append(w.teleported, e)
	}
}

// Recall implements plan.Driver.
func (w *World) Recall(m *plan.Meta, spec *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	e, ok := stateOf(m)
	return ok && e.rewind != nil && e.rewind.Recall(spec, tick, value)
}

// RecallOwn implements plan.Driver.
func (w *World) RecallOwn(m *plan.Meta, spec *plan.ComponentSpec, tick float64, value *schema.Value) {
	if e, ok := stateOf(m); ok && e.own != nil {
		e.own.Recall(spec, tick, value)
	}
}

// MarkAccessed implements plan.Driver. The server has nothing to undo.
func (*World) MarkAccessed(*plan.Meta) {}

// Interact implements plan.Driver. The server predicts nothing.
func (*World) Interact(*plan.Meta) {}

// Confirmed implements plan.Driver. The server's present value is the confirmed one.
func (*World) Confirmed(*plan.Meta, *plan.ComponentSpec, *schema.Value) {}

// EnterShared implements plan.Driver. What the server wrote to a client's component before this overrules that client.
func (w *World) EnterShared() {
	for _, c := range w.Clients {
		c.Uplink.DetectOverrules()
	}
}

// LeaveShared implements plan.Driver. What shared systems wrote to a client's component is undone, since that client runs them too.
func (w *World) LeaveShared() {
	for _, c := range w.Clients {
		c.Uplink.UndoSharedWrites()
	}
}

// Send implements plan.Driver.
func (w *World) Send(m *plan.Message, to plan.Address, value reflect.Value) error {
	if w.Closed {
		return message.Unreachable("the server is closed")
	}
	recipients, except := w.Clients, to.Peer
	target := uint32(0)
	switch to.Type {
	case plan.ToAllBut:
	case plan.ToEntity:
		target = cmp.Or(to.ID, w.toWire(uint64(to.Entity)))
		if target == 0 {
			return message.Unreachable("the entity has gone or is not replicated")
		}
	case plan.ToPeer:
		c := w.clients[to.Peer]
		if c == nil || c.LeaveErr != nil {
			return message.Unreachable(fmt.Sprint("there is no player ", to.Peer))
		}
		recipients, except = []*Client{c}, 0
	default:
		return message.Unreachable("the server sends to players and entities")
	}

	envelope, err := w.Dispatcher.Encode(m, target, value)
	if err != nil {
		return err
	}
	if to.Type != plan.ToPeer {
		for _, subscriber := range w.Subscribers {
			subscriber.OnMessage(m, target, except, value)
		}
	}
	var shared []byte // encoded once for all recipients, unless the message refers to entities
	if len(envelope.Awaited) == 0 {
		shared = envelope.Bytes()
	}
	for _, c := range recipients {
		if c.ID == except || c.LeaveErr != nil || !c.ShouldQueue(m) {
			continue
		}
		if full := c.Outbox.Add(envelope, shared); full != nil {
			err = errors.Join(err, fmt.Errorf("player %d: %w", c.ID, full))
		}
	}
	return err
}
