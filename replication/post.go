package replication

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func unreachable(why string) error { return fmt.Errorf("%w: %s", ecs.ErrUnreachable, why) }

// wants reports whether a message is worth queueing. An unreliable one would be stale by the time that a session resumes.
func (s *session) wants(m *plan.Message) bool { return s.conn != nil || m.Delivery.Reliable() }

func (d serverDriver) Send(m *plan.Message, to plan.Address, value reflect.Value) error {
	s, target := d.server, uint32(0)
	if s.closed {
		return unreachable("the server is closed")
	}
	recipients := s.peers
	switch to.Type {
	case plan.ToAllBut:
	case plan.ToEntity:
		if target = cmp.Or(to.ID, d.Env.ToWire(uint64(to.Entity))); target == 0 {
			return unreachable("the entity has gone or is not replicated")
		}
	case plan.ToPeer:
		p := s.byID[to.Peer]
		if p == nil || p.left != nil {
			return unreachable(fmt.Sprint("there is no player ", to.Peer))
		}
		recipients, to.Peer = []*Peer{p}, 0
	default:
		return unreachable("the server sends to players and entities")
	}
	l, err := s.clerk.Encode(m, target, value)
	if err != nil {
		return err
	}
	for i := 0; i < len(s.inst.Witnesses) && to.Type != plan.ToPeer; i++ {
		s.inst.Witnesses[i].Sent(m, target, value)
	}
	var plain []byte
	if len(l.Awaited) == 0 {
		plain = l.Bytes()
	}
	for _, p := range recipients {
		if p.id != to.Peer && p.left == nil && p.wants(m) {
			if full := p.outbox.Add(l, plain); full != nil {
				err = errors.Join(err, fmt.Errorf("player %d: %w", p.id, full))
			}
		}
	}
	return err
}

func (d clientDriver) Send(m *plan.Message, to plan.Address, value reflect.Value) error {
	c, target := d.client, uint32(0)
	switch {
	case c.ended():
		return fmt.Errorf("%w: %w", ecs.ErrUnreachable, c.err)
	case to.Type == plan.ToEntity && to.Peer == 0:
		if target = to.ID; target == 0 {
			return unreachable("the server does not have the entity")
		}
	case to.Type != plan.ToServer:
		return unreachable("a client sends to the server and to entities")
	}
	l, err := c.clerk.Encode(m, target, value)
	if err != nil || !c.wants(m) {
		return err
	}
	l.Awaited = nil
	if _, err := c.link.Send(l.Channel(), l.Bytes()); err != nil {
		return ecs.ErrQueueFull
	}
	return nil
}
