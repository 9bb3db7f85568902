package soak

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

const maxCrates = 12

// randomAction makes the server or one player do one random thing. A round has about 300.
func (s *soak) randomAction() {
	index := s.random.IntN(len(s.players))
	p := s.players[index]
	mayLeave := index >= permanentPlayers && p.checked // a permanent player never leaves, and others not before their first check
	switch n := s.random.IntN(1000); {
	case n < 500:
		s.serverAction(p)
	case n < 502:
		s.Levels++
		s.Server.ChangeLevel(fmt.Sprint("level ", s.Levels), avatar)
	case n < 520 && len(s.players) < maxPlayers:
		s.join()
	case p.dropped: // a disconnected player can do none of the rest
	case n < 535 && mayLeave:
		s.leave(p)
	case n >= 535 && n < 545:
		s.drop(p, mayLeave)
	case n >= 545 && n < 550:
		p.Stall(s.upTo(4 * time.Second))
	case n >= 550 && n < 555:
		p.Conn.Outage(s.upTo(4 * time.Second))
	default:
		s.clientAction(p)
	}
}

// serverAction changes the server's world, or does something to p.
func (s *soak) serverAction(p *player) {
	crates := slices.Collect(ecs.All(s.Server.World(), crate))
	if len(crates) <= s.random.IntN(maxCrates) {
		s.place(s.Server.Spawn(nil, crate))
		return
	}
	switch e := oneOf(s, crates...); s.random.IntN(10) {
	case 0:
		e.Remove()
	case 1:
		s.place(e)
		systems.Teleport(s.Server, e)
	case 2:
		dial.Get(e).Value = s.random.Int32()
	case 3:
		if e.HasComponent(label) {
			e.RemoveComponent(label)
		} else {
			donburi.Add(e, label, &labelData{strings.Repeat(fmt.Sprint(s.random.Int()), oneOf(s, 1, 1, 80))})
		}
	case 4:
		s.must(knocks.Send(s.Server, ecs.ToEntity(e), knock{}))
	case 5:
		if !p.expired {
			s.send(s.Server, ecs.ToPeer(p.ID()), &p.down)
		}
	case 6:
		if peer, present := s.Server.Peer(p.ID()); present {
			p.watched = oneOf(s, e.Entity(), donburi.Null)
			peer.Watch(p.watched)
		}
	case 7:
		s.assignTeam(oneOf(s, slices.Collect(ecs.All(s.Server.World(), avatar))...))
	default:
		if _, present := s.Server.Peer(p.ID()); present {
			ecs.SetOwner(e, oneOf(s, p.ID(), p.ID(), ecs.Nobody))
			s.Handovers++
		}
	}
}

// assignTeam puts an avatar into the newest team, or into a new one.
func (s *soak) assignTeam(e *donburi.Entry) {
	s.lastTeam += oneOf[uint32](s, 0, 1)
	team.Get(e).Number = s.lastTeam
}

func (s *soak) place(e *donburi.Entry) {
	body.Get(e).Pos = components.Heading(7 * s.random.Float32()).Scale(border * s.random.Float32())
}

// clientAction has p send a message, ask a request or write the components that it owns.
func (s *soak) clientAction(p *player) {
	switch s.random.IntN(4) {
	case 0:
		s.send(p.Client, ecs.ToServer(), &p.up)
	case 1:
		s.ask(p)
	default:
		for e := range ecs.All(p.World(), dial) {
			if ecs.IsMine(e) {
				dial.Get(e).Value = s.random.Int32()
			}
		}
	}
}
