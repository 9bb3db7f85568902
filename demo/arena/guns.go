package arena

import (
	"iter"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

const (
	rifleRange    = 24
	rifleDamage   = 17
	rifleCooldown = tickRate / 5

	rocketSpeed    = 19 // metres a second
	rocketCooldown = tickRate * 3 / 4
	blastRadius    = 3.2
	blastDamage    = 85 // at the blast's centre
	blastKnockback = 20 // metres a second, at the blast's centre
)

func fireRifles(t *ecs.Tick) {
	for e := range t.Each(body, guns, keys) {
		b, g := body.Get(e), guns.Get(e)
		if !keys.Get(e).Rifle || b.Dead || t.Number() < g.RifleAt {
			continue
		}
		g.RifleAt = t.Number() + rifleCooldown
		onScreen, _ := systems.Seen(t, e, e, body)
		ray := components.Ray2{Origin: onScreen.Pos, Direction: components.Heading(aim.Get(e).Angle)}
		victim, reach := traceShot(t, e, ray, rifleRange)
		predictEffect(t, e, Effect{What: shot, At: ray.At(reach)})
		if victim != nil && t.IsServer() {
			applyDamage(t, victim, e, rifleDamage, shot)
		}
	}
}

func launchRockets(t *ecs.Tick) {
	for e := range t.Each(body, guns, keys) {
		b, g := body.Get(e), guns.Get(e)
		if !keys.Get(e).Rocket || b.Dead || g.Rockets == 0 || t.Number() < g.RocketAt {
			continue
		}
		g.Rockets--
		g.RocketAt = t.Number() + rocketCooldown
		launch := Flight{Pos: b.Pos, Vel: components.Heading(aim.Get(e).Angle).Scale(rocketSpeed), By: e.Entity()}
		predictEffect(t, e, Effect{What: launched, At: b.Pos})
		flight.SetValue(systems.SpawnPredicted(t, e, flight), launch)
	}
}

// moveRockets advances each rocket, and explodes it when it hits something.
func moveRockets(t *ecs.Tick) {
	for e := range t.Each(flight) {
		f := flight.Get(e)
		shooter, ok := t.Entry(f.By)
		if !ok {
			continue
		}
		ray, step := components.Ray2{Origin: f.Pos, Direction: f.Vel.Unit()}, rocketSpeed*t.Seconds()
		_, reach := traceShot(t, shooter, ray, step)
		if reach == step {
			f.Pos = ray.At(step)
			continue
		}
		at := ray.At(reach - 0.05) // on this side of what it hit
		predictEffect(t, shooter, Effect{What: exploded, At: at})
		t.Despawn(e)
		if t.IsServer() {
			explode(t, shooter, at)
		}
	}
}

// traceShot follows a shot through the world as its shooter saw it. It returns the player who was hit, or nil,
// and the distance at which the shot stopped.
func traceShot(t *ecs.Tick, shooter *donburi.Entry, ray components.Ray2, reach float32) (*donburi.Entry, float32) {
	reach = distanceToBarrier(t.All(door), ray, reach)
	_, reach = systems.Raycast(t, shooter, crate, reach, func(_ *donburi.Entry, c Crate) (float32, bool) {
		return c.box().Cast(ray)
	})
	return systems.Raycast(t, shooter, body, reach, func(_ *donburi.Entry, b Body) (float32, bool) {
		d, hit := components.Circle{Center: b.Pos, Radius: playerRadius}.Cast(ray)
		return d, hit && !b.Dead
	})
}

// distanceToBarrier returns how far a ray goes before a wall or door, or reach if it meets none.
func distanceToBarrier(doors iter.Seq[*donburi.Entry], ray components.Ray2, reach float32) float32 {
	for barrier := range barriers(doors) {
		if d, hit := barrier.Cast(ray); hit {
			reach = min(reach, d)
		}
	}
	return reach
}

func inSight(doors iter.Seq[*donburi.Entry], from, to vec) bool {
	direction := to.Sub(from)
	return distanceToBarrier(doors, components.Ray2{Origin: from, Direction: direction.Unit()}, direction.Len()) == direction.Len()
}

// explode damages players and knocks them back, the shooter too. It sends nearby crates back to where they began.
func explode(t *ecs.Tick, shooter *donburi.Entry, at vec) {
	for e := range t.All(body) {
		seen, ok := systems.Seen(t, shooter, e, body)
		force := min(1-(distance(at, seen.Pos)-playerRadius)/blastRadius, 1)
		if b := body.Get(e); ok && !seen.Dead && !b.Dead && force > 0 && inSight(t.All(door), at, seen.Pos) {
			b.Vel = seen.Pos.Sub(at).Unit().Scale(force * blastKnockback)
			applyDamage(t, e, shooter, 1+int32(force*blastDamage), exploded)
		}
	}
	for e := range t.All(crate) {
		if c := crate.Get(e); c.Pos != c.Home && distance(at, c.Pos) < blastRadius/2 && crateFits(t, e, c.Home) {
			c.Pos = c.Home
			systems.Teleport(t, e)
		}
	}
}
