package soak

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// checkTimeout is how long a check waits for players to reconnect and for messages to arrive.
const checkTimeout = 2 * time.Minute

// check waits for disconnected players to resume. Then, under the same network conditions, every message must arrive, and
// every client must converge on the server's world.
func (s *soak) check() {
	deadline := s.Elapsed() + checkTimeout
	for s.outstanding() != nil {
		if s.Elapsed() > deadline {
			s.must(s.outstanding())
		}
		s.Run(time.Second / 2)
		s.resumePlayers()
	}
	s.must(s.TryConverge())
	for _, p := range s.players {
		s.must(s.checkView(p))
		p.checked = true
		s.Checks++
	}
}

// outstanding describes the connections, messages, answers and level changes that are still awaited. It is nil if none are.
func (s *soak) outstanding() (err error) {
	for _, p := range s.players {
		peer, ok := s.Server.Peer(p.ID())
		switch {
		case p.dropped || !ok || !peer.Connected():
			err = errors.Join(err, fmt.Errorf("player %d is not connected", p.ID()))
		case p.up.received < p.up.sent || p.down.received < p.down.sent || p.openRequests != 0:
			err = errors.Join(err, fmt.Errorf("player %d: letters up %+v, letters down %+v, open questions %d", p.ID(), p.up, p.down, p.openRequests))
		case p.Level() != s.Server.Level():
			err = errors.Join(err, fmt.Errorf("player %d is in %q, and the server in %q", p.ID(), p.Level(), s.Server.Level()))
		}
	}
	if peers := len(slices.Collect(s.Server.Peers())); peers != len(s.players) {
		err = errors.Join(err, fmt.Errorf("the server has %d peers for %d players", peers, len(s.players)))
	}
	return err
}

// checkView works out which bodies a player must have and which it must not. TryConverge takes the server's word for that.
func (s *soak) checkView(p *player) error {
	me, ok := p.Mine(avatar)
	if !ok {
		return fmt.Errorf("player %d has no avatar", p.ID())
	}
	bodies := slices.Collect(ecs.All(s.Server.World(), body))
	own := func(e *donburi.Entry) bool { return ecs.Owner(e) == p.ID() || e.Entity() == p.watched }
	for _, e := range bodies {
		distance := float32(math.Inf(1))
		for _, viewer := range bodies {
			if own(viewer) && !viewer.HasComponent(bullet) {
				distance = min(distance, body.Get(e).Pos.Sub(body.Get(viewer).Pos).Len())
			}
		}
		teammate := e.HasComponent(team) && team.GetValue(e) == team.GetValue(me)
		within := func(reach float32) bool { return own(e) || !hidden(p.ID(), e) && (teammate || distance < reach) }
		if _, has := p.Entry(ecs.ID(e)); has && !within(viewRadius+margin+0.1) || !has && within(viewRadius-0.1) {
			return fmt.Errorf("player %d: entity %d is %.1f units away, and in its world is %t", p.ID(), ecs.ID(e), distance, has)
		}
	}
	return nil
}
