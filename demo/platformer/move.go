package platformer

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

// Speeds are per second.
const (
	runSpeed     = 10
	jumpSpeed    = 25 // also the fastest fall
	acceleration = 90
	gravity      = 62
)

// movePlayer runs on the client only, for the player that it owns.
func movePlayer(t *ecs.Tick) {
	for e := range t.Each(body, keys) {
		body.Get(e).step(*keys.Get(e), t.Seconds())
	}
}

// step advances a body by one tick of running, jumping and falling.
func (b *Body) step(k Keys, seconds float32) {
	b.Vel.X += max(-acceleration*seconds, min(k.Run*runSpeed-b.Vel.X, acceleration*seconds))
	if k.Run != 0 {
		b.Left = k.Run < 0
	}
	switch {
	case k.Jump && b.Grounded:
		b.Vel.Y = -jumpSpeed
	case !k.Jump && b.Vel.Y < 0: // letting go cuts a jump short
		b.Vel.Y += 2 * gravity * seconds
	default:
		b.Vel.Y = min(b.Vel.Y+gravity*seconds, jumpSpeed)
	}
	goal := b.Pos.Add(b.Vel.Scale(seconds))
	b.Pos = sweep(b.Pos, goal)
	b.Grounded = b.Pos.Y < goal.Y
	if b.Pos.X != goal.X {
		b.Vel.X = 0
	}
	if b.Pos.Y != goal.Y {
		b.Vel.Y = 0
	}
}

func (b Body) facing() float32 {
	if b.Left {
		return -1
	}
	return 1
}

// validateMove is the server's check of a client's move. It refuses one that is too fast, or that ends inside a solid.
func validateMove(w ecs.Write[Body]) bool {
	const rounding = 1.0 / 32
	step := w.New.Pos.Sub(w.Old.Pos)
	return max(step.X, -step.X) <= runSpeed*w.Seconds+rounding && max(step.Y, -step.Y) <= jumpSpeed*w.Seconds+rounding &&
		!blocked(hitboxAt(w.New.Pos))
}

// keepOutOfSolids stops an extrapolated player at the first solid between its known and its shown position.
func keepOutOfSolids(_ *donburi.Entry, known Body, shown *Body) {
	shown.Pos = sweep(known.Pos, shown.Pos)
}

// patrol advances a monster by one tick, on the server and on every client.
func patrol(m *Monster, seconds float32) {
	if m.Down > 0 {
		m.Down--
		return
	}
	m.X += m.Vel * seconds
	if l := ledges[m.Ledge]; m.Vel < 0 && m.X < l.Min.X+0.5 || m.Vel > 0 && m.X > l.Max.X-0.5 {
		m.Vel = -m.Vel
	}
}

func (m Monster) feet() vec { return kit.V(m.X, ledges[m.Ledge].Min.Y) }
