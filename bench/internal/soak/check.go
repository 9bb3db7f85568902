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

// patience is how long the clients have to get all that they are owed.
const patience = 2 * time.Minute

// check waits for the players who are away. Then, with the faults as they are,
// every message must arrive, and every client must come to show the server's world.
func (s *soak) check() {
	for end := s.Elapsed() + patience; s.owed() != nil; s.attend() {
		if s.Elapsed() > end {
			s.must(s.owed())
		}
		s.Run(time.Second / 2)
	}
	s.must(s.TryConverge())
	for _, p := range s.players {
		s.must(s.checkSight(p))
		p.checked = true
		s.Checks++
	}
}

func (s *soak) owed() (err error) {
	for _, p := range s.players {
		peer, ok := s.Server.Peer(p.ID())
		switch {
		case p.dropped || !ok || !peer.Connected():
			err = errors.Join(err, fmt.Errorf("player %d is not connected", p.ID()))
		case p.up.received < p.up.sent || p.down.received < p.down.sent || p.asked != 0:
			err = errors.Join(err, fmt.Errorf("player %d: letters up %+v, letters down %+v, open questions %d", p.ID(), p.up, p.down, p.asked))
		case p.Level() != s.Server.Level():
			err = errors.Join(err, fmt.Errorf("player %d is in %q, and the server in %q", p.ID(), p.Level(), s.Server.Level()))
		}
	}
	if peers := len(slices.Collect(s.Server.Peers())); peers != len(s.players) {
		err = errors.Join(err, fmt.Errorf("the server has %d peers for %d players", peers, len(s.players)))
	}
	return err
}

// checkSight works out what Settle leaves to the server: which bodies a player must have, and which it must not.
func (s *soak) checkSight(p *player) error {
	me, ok := p.Mine(avatar)
	if !ok {
		return fmt.Errorf("player %d has no avatar", p.ID())
	}
	bodies := slices.Collect(ecs.All(s.Server.World(), body))
	own := func(e *donburi.Entry) bool { return ecs.Owner(e) == p.ID() || e.Entity() == p.watched }
	for _, e := range bodies {
		distance := float32(math.Inf(1))
		for _, eye := range bodies {
			if own(eye) && !eye.HasComponent(bullet) {
				distance = min(distance, body.Get(e).Pos.Sub(body.Get(eye).Pos).Len())
			}
		}
		teammate := e.HasComponent(team) && team.GetValue(e) == team.GetValue(me)
		within := func(reach float32) bool { return own(e) || !hidden(p.ID(), e) && (teammate || distance < reach) }
		if _, has := p.Entry(ecs.ID(e)); has && !within(sight+margin+0.1) || !has && within(sight-0.1) {
			return fmt.Errorf("player %d: entity %d is %.1f units away, and in its world is %t", p.ID(), ecs.ID(e), distance, has)
		}
	}
	return nil
}
