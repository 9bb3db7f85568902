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

func setUpServer(srv *replication.Server) {
	srv.Spawn(nil, matchBall)
	srv.OnJoin(func(p *replication.Peer) {
		guest.SetValue(srv.Spawn(p, guest), Guest{Name: p.Identity().Name, Ticket: srv.Tick()})
	})
}

// paddlesBySide returns the left and the right paddle, either of which may be nil.
func paddlesBySide(w donburi.World) (paddles [2]*donburi.Entry) {
	for e := range ecs.All(w, paddle) {
		paddles[paddle.Get(e).Side] = e
	}
	return paddles
}

// waitingGuests returns the guests who have no paddle, the longest waiting first.
func waitingGuests(w donburi.World) []*donburi.Entry {
	waiting := slices.Collect(ecs.All(w, guest))
	for e := range ecs.All(w, paddle) {
		waiting = slices.DeleteFunc(waiting, func(g *donburi.Entry) bool { return ecs.Owner(g) == ecs.Owner(e) })
	}
	slices.SortStableFunc(waiting, func(a, b *donburi.Entry) int { return cmp.Compare(guest.Get(a).Ticket, guest.Get(b).Ticket) })
	return waiting
}

// guestOf returns the guest who plays a paddle.
func guestOf(p *donburi.Entry) *Guest {
	for e := range ecs.All(p.World, guest) {
		if ecs.Owner(e) == ecs.Owner(p) {
			return guest.Get(e)
		}
	}
	return &Guest{}
}

// assignPaddles resets the match when a side has no paddle, and gives that side to the first guest in the queue.
func assignPaddles(t *ecs.Tick) {
	for side, taken := range paddlesBySide(t.World()) {
		if taken != nil {
			continue
		}
		*score.Get(t.World()) = Score{}
		for e := range t.Each(ball) {
			placeBall(t, e, Ball{})
		}
		if waiting := waitingGuests(t.World()); len(waiting) > 0 {
			e := t.Spawn(paddle, keys)
			paddle.Get(e).Side = uint8(side)
			ecs.SetOwner(e, ecs.Owner(waiting[0]))
		}
	}
}

// updateScore serves, counts points, and sends the loser to the back of the queue.
func updateScore(t *ecs.Tick) {
	s, paddles := score.Get(t.World()), paddlesBySide(t.World())
	if paddles[0] == nil || paddles[1] == nil {
		return
	}
	for e := range t.Each(ball) {
		b := ball.Get(e)
		if b.inGoal() {
			s.ticksInGoal++
		}
		switch loser := paddles[1-s.Scorer]; {
		case s.ticksInGoal == 1:
			s.Scorer = uint8(1-sign(b.Pos.X)) / 2
			s.Points[s.Scorer]++
		case s.ticksInGoal == afterMatch:
			guestOf(loser).Ticket = t.Number()
			t.Despawn(loser)
		case s.ticksInGoal == afterPoint && !s.decided(), b.Vel == vec{}:
			s.ticksInGoal = 0
			heading := components.Heading(systems.Rand(t, e).Float32() - 0.5)
			placeBall(t, e, Ball{Vel: heading.Scale(serveSpeed * paddle.Get(loser).sideSign()), Wait: beforeServe})
		}
	}
}

func (s Score) decided() bool { return s.Points[s.Scorer] == winningPoints }

// placeBall teleports the ball to a new state.
func placeBall(t *ecs.Tick, e *donburi.Entry, b Ball) {
	if *ball.Get(e) != b {
		ball.SetValue(e, b)
		systems.Teleport(t, e)
	}
}
