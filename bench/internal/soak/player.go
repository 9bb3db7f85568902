package soak

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// player is a client, and what it is owed.
type player struct {
	*netsim.Player
	up, down post
	asked    int // questions that are still open
	watched  donburi.Entity
	checked  bool // at least once

	dropped bool          // its connection has been broken
	backAt  time.Duration // when it then resumes
	expired bool          // which is too late
}

// post counts one direction's letters.
type post struct{ sent, received int }

func (s *soak) join() {
	s.Network.SetMTU(oneOf(s, 508, 1200))
	p := &player{Player: s.Join(nil)}
	p.FrameRate = oneOf(s, 10, tickRate, 30)
	p.OnJoin(func(id ecs.PeerID) { s.byID[id] = p })
	p.OnSpawn(func(*donburi.Entry) { s.Sightings++ })
	letters.On(p.Client, func(_ *ecs.Tick, l ecs.Received[letter]) { s.receive(&p.down, l.Value) })
	p.Input = func() {
		if me, ok := p.Mine(keys); ok && s.random.IntN(p.FrameRate) == 0 {
			k := keysData{components.Heading(7 * s.random.Float32()).Scale(oneOf[float32](s, 0, 1, 1)), s.random.IntN(2) == 0}
			if keys.SetValue(me, k); k.Fire {
				s.Shots++
			}
		}
	}
	s.Until(func() bool { return p.ID() != ecs.Nobody })
	s.players = append(s.players, p)
	s.Joins++
}

func (s *soak) leave(p *player) {
	if peer, ok := s.Server.Peer(p.ID()); ok && s.random.IntN(3) == 0 {
		peer.Kick("its turn is over")
	}
	s.forget(p)
	s.Leaves++
}

func (s *soak) forget(p *player) {
	p.Leave()
	s.players = slices.DeleteFunc(s.players, func(other *player) bool { return other == p })
}

// drop breaks a player's connection. Some guests stay away for longer than the server waits.
func (s *soak) drop(p *player, mayGo bool) {
	p.Conn.Break()
	p.dropped, p.backAt = true, s.Elapsed()+s.upTo(grace/6)
	if p.expired = mayGo && s.random.IntN(4) == 0; p.expired {
		p.backAt += grace + time.Second
	}
}

// attend resumes the players whose time has come, and fails if a session has ended that should not have.
func (s *soak) attend() {
	for _, p := range slices.Clone(s.players) {
		switch {
		case p.dropped && s.Elapsed() >= p.backAt:
			p.Reconnect()
			if p.dropped = false; p.expired {
				s.Until(func() bool { return errors.Is(p.Err, replication.ErrNotAdmitted) })
				s.forget(p)
				s.Expiries++
			} else {
				s.Resumes++
			}
		case p.Err != nil && (!p.dropped || !errors.Is(p.Err, replication.ErrInterrupted)):
			s.must(fmt.Errorf("player %d: %w", p.ID(), p.Err))
		}
	}
}

func (s *soak) send(from ecs.Side, to ecs.Address, post *post) {
	post.sent++
	s.must(letters.Send(from, to, letter{post.sent, make([]byte, oneOf(s, 0, 10, 10, 3000))}))
}

func (s *soak) receive(post *post, l letter) {
	if post.received++; l.N != post.received {
		s.must(fmt.Errorf("letter %d came in place of letter %d", l.N, post.received))
	}
	s.Messages++
}

func (s *soak) ask(p *player) {
	n := s.random.Int()
	p.asked++
	s.must(questions.Ask(p.Client, ecs.ToServer(), question{n}, oneOf(s, time.Second, 10*time.Second), func(_ *ecs.Tick, answer int, err error) {
		if p.asked--; err == nil && answer != -n {
			s.must(fmt.Errorf("question %d was given the answer to %d", n, -answer))
		}
	}))
}
