package pong

import (
	"cmp"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

const winningPoints = 5

// Pauses are in ticks.
const (
	beforeServe = tickRate
	afterPoint  = tickRate * 3 / 4
	afterMatch  = 3 * tickRate
)

func host(srv *replication.Server) {
	srv.Spawn(nil, matchBall)
	srv.OnJoin(func(p *replication.Peer) {
		guest.SetValue(srv.Spawn(p, guest), Guest{Name: p.Identity().Name, Ticket: srv.Tick()})
	})
}

// seats returns the left and the right paddle, either of which may be nil.
func seats(w donburi.World) (paddles [2]*donburi.Entry) {
	for e := range ecs.All(w, paddle) {
		paddles[paddle.Get(e).Side] = e
	}
	return paddles
}

// queue returns the guests who have no paddle, the longest waiting first.
func queue(w donburi.World) []*donburi.Entry {
	waiting := slices.Collect(ecs.All(w, guest))
	for e := range ecs.All(w, paddle) {
		waiting = slices.DeleteFunc(waiting, func(g *donburi.Entry) bool { return ecs.Owner(g) == ecs.Owner(e) })
	}
	slices.SortStableFunc(waiting, func(a, b *donburi.Entry) int { return cmp.Compare(guest.Get(a).Ticket, guest.Get(b).Ticket) })
	return waiting
}

// holder returns the guest who plays a paddle.
func holder(p *donburi.Entry) *Guest {
	for e := range ecs.All(p.World, guest) {
		if ecs.Owner(e) == ecs.Owner(p) {
			return guest.Get(e)
		}
	}
	return &Guest{}
}

// seat ends the match when a side is empty, and gives that side to whoever is next.
func seat(t *ecs.Tick) {
	for side, taken := range seats(t.World()) {
		if taken != nil {
			continue
		}
		*score.Get(t.World()) = Score{}
		for e := range t.Each(ball) {
			place(t, e, Ball{})
		}
		if waiting := queue(t.World()); len(waiting) > 0 {
			e := t.Spawn(paddle, keys)
			paddle.Get(e).Side = uint8(side)
			ecs.SetOwner(e, ecs.Owner(waiting[0]))
		}
	}
}

// referee serves, counts points, and sends the loser to the back of the queue.
func referee(t *ecs.Tick) {
	s, paddles := score.Get(t.World()), seats(t.World())
	if paddles[0] == nil || paddles[1] == nil {
		return
	}
	for e := range t.Each(ball) {
		b := ball.Get(e)
		if b.out() {
			s.pause++
		}
		switch loser := paddles[1-s.Scorer]; {
		case s.pause == 1:
			s.Scorer = uint8(1-sign(b.Pos.X)) / 2
			s.Points[s.Scorer]++
		case s.pause == afterMatch:
			holder(loser).Ticket = t.Number()
			t.Despawn(loser)
		case s.pause == afterPoint && !s.decided(), b.Vel == vec{}:
			s.pause = 0
			heading := components.Heading(systems.Rand(t, e).Float32() - 0.5)
			place(t, e, Ball{Vel: heading.Scale(serveSpeed * paddle.Get(loser).end()), Wait: beforeServe})
		}
	}
}

func (s Score) decided() bool { return s.Points[s.Scorer] == winningPoints }

func place(t *ecs.Tick, e *donburi.Entry, b Ball) {
	if *ball.Get(e) != b {
		ball.SetValue(e, b)
		systems.Teleport(t, e)
	}
}
