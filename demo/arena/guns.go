package arena

import (
	"iter"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

const (
	rifleReach  = 24
	rifleDamage = 17
	riflePause  = second / 5

	rocketSpeed = 19 // metres a second
	rocketPause = second * 3 / 4
	blastRadius = 3.2
	blastDamage = 85 // at its middle
	blastKick   = 20 // metres a second, likewise
)

func fireRifles(t *ecs.Tick) {
	for e := range t.Each(body, guns, keys) {
		b, g := body.Get(e), guns.Get(e)
		if !keys.Get(e).Rifle || b.Dead || t.Number() < g.RifleAt {
			continue
		}
		g.RifleAt = t.Number() + riflePause
		ray := components.Ray2{Origin: b.Pos, Direction: components.Heading(aim.Get(e).Angle)}
		victim, reach := trace(t, e, ray, rifleReach)
		act(t, e, Effect{What: shot, At: ray.At(reach)})
		if victim != nil && t.IsServer() {
			hurt(t, victim, e, rifleDamage, shot)
		}
	}
}

func launchRockets(t *ecs.Tick) {
	for e := range t.Each(body, guns, keys) {
		b, g := body.Get(e), guns.Get(e)
		if !keys.Get(e).Rocket || b.Dead || g.Rockets == 0 || t.Number() < g.RocketAt {
			continue
		}
		g.Rockets, g.RocketAt = g.Rockets-1, t.Number()+rocketPause
		launch := Flight{Pos: b.Pos, Vel: components.Heading(aim.Get(e).Angle).Scale(rocketSpeed), By: e.Entity()}
		act(t, e, Effect{What: launched, At: b.Pos})
		flight.SetValue(systems.SpawnPredicted(t, e, flight), launch)
	}
}

func flyRockets(t *ecs.Tick) {
	for e := range t.Each(flight) {
		f := flight.Get(e)
		shooter, ok := t.Entry(f.By)
		if !ok {
			continue
		}
		ray, step := components.Ray2{Origin: f.Pos, Direction: f.Vel.Unit()}, rocketSpeed*t.Seconds()
		_, reach := trace(t, shooter, ray, step)
		if reach == step {
			f.Pos = ray.At(step)
			continue
		}
		at := ray.At(reach - 0.05) // on this side of what it hit
		act(t, shooter, Effect{What: exploded, At: at})
		if t.Despawn(e); t.IsServer() {
			explode(t, shooter, at)
		}
	}
}

// trace follows a shot through the world as its shooter saw it, to a player, to cover, or to the end of its reach.
func trace(t *ecs.Tick, shooter *donburi.Entry, ray components.Ray2, reach float32) (*donburi.Entry, float32) {
	reach = clearance(t.All(door), ray, reach)
	_, reach = systems.Raycast(t, shooter, crate, reach, func(_ *donburi.Entry, c Crate) (float32, bool) {
		return c.box().Cast(ray)
	})
	return systems.Raycast(t, shooter, body, reach, func(_ *donburi.Entry, b Body) (float32, bool) {
		d, hit := components.Circle{Center: b.Pos, Radius: playerRadius}.Cast(ray)
		return d, hit && !b.Dead
	})
}

// clearance returns how much of its reach a ray goes before a wall or door.
func clearance(doors iter.Seq[*donburi.Entry], ray components.Ray2, reach float32) float32 {
	for barrier := range barriers(doors) {
		if d, hit := barrier.Cast(ray); hit {
			reach = min(reach, d)
		}
	}
	return reach
}

func inSight(doors iter.Seq[*donburi.Entry], from, to vec) bool {
	way := to.Sub(from)
	return clearance(doors, components.Ray2{Origin: from, Direction: way.Unit()}, way.Len()) == way.Len()
}

// explode hurts and throws players, the shooter too, and breaks crates, which come back where they began.
func explode(t *ecs.Tick, shooter *donburi.Entry, at vec) {
	for e := range t.All(body) {
		seen, ok := systems.Seen(t, shooter, e, body)
		force := min(1-(distance(at, seen.Pos)-playerRadius)/blastRadius, 1)
		if b := body.Get(e); ok && !seen.Dead && !b.Dead && force > 0 && inSight(t.All(door), at, seen.Pos) {
			b.Vel = seen.Pos.Sub(at).Unit().Scale(force * blastKick)
			hurt(t, e, shooter, 1+int32(force*blastDamage), exploded)
		}
	}
	for e := range t.All(crate) {
		if c := crate.Get(e); c.Pos != c.Home && distance(at, c.Pos) < blastRadius/2 && crateFits(t, e, c.Home) {
			c.Pos = c.Home
			systems.Teleport(t, e)
		}
	}
}
