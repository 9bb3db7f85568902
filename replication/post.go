package replication

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/oyako-net/oyako/internal/plan"
)

func (d serverDriver) Send(m *plan.Message, to plan.Address, value reflect.Value) error {
	s, target := d.server, uint32(0)
	recipients := s.peers
	switch to.Reach {
	case plan.ToAllBut:
	case plan.ToEntity:
		if target = cmp.Or(to.ID, d.Env.ToWire(uint64(to.Entity))); target == 0 {
			return fmt.Errorf("%w: the entity has gone or is not replicated", plan.ErrUnreachable)
		}
	case plan.ToPeer:
		p := s.byID[to.Peer]
		if p == nil || p.left != nil {
			return fmt.Errorf("%w: there is no player %d", plan.ErrUnreachable, to.Peer)
		}
		recipients, to.Peer = []*Peer{p}, 0
	default:
		return fmt.Errorf("%w: the server sends to players and entities", plan.ErrUnreachable)
	}
	l, err := s.clerk.Write(m, target, value)
	if err != nil {
		return err
	}
	var plain []byte
	if len(l.Awaited) == 0 {
		plain = l.Bytes()
	}
	for _, p := range recipients {
		if p.id != to.Peer && p.left == nil {
			if full := p.outbox.Post(l, plain); full != nil {
				err = errors.Join(err, fmt.Errorf("player %d: %w", p.id, full))
			}
		}
	}
	return err
}
