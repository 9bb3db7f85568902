package systems_test

import (
	"fmt"
	"log"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// fatal stands in for a *testing.T, which an example does not have.
type fatal struct{ *log.Logger }

func (fatal) Helper() {}

// play starts a match at a round trip of 200 ms, and returns a player's entity on its client.
func play(game *ecs.Game, types ...donburi.IComponentType) (*netsim.Match, *netsim.Player, *donburi.Entry) {
	match := netsim.NewMatch(fatal{log.Default()}, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 200 * time.Millisecond}})
	match.Server.OnJoin(func(p *replication.Peer) { match.Server.Spawn(p, types...) })
	player := match.Join(nil)
	match.Run(2 * time.Second)
	me, _ := player.Mine(types...)
	return match, player, me
}

func ExampleSpawnPredicted() {
	game := ecs.NewGame("bullets")
	body, keys := ecs.Component[Body](game, ecs.Predicted), ecs.Input[Keys](game)
	bullet := ecs.Kind(game, "bullet", ecs.Has(body))
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(body, keys) {
			if keys.Get(e).Use {
				spread := systems.Rand(t, e).Float32() / 10
				body.SetValue(systems.SpawnPredicted(t, e, bullet), Body{body.Get(e).Pos, components.Heading(spread)})
				if !t.IsServer() && systems.Once(t, e, "shot") {
					fmt.Println("bang")
				}
			}
		}
	})

	match, player, me := play(game, body, keys)
	keys.Get(me).Use = true
	match.Run(30 * time.Millisecond)
	shot, _ := player.Mine(bullet)
	fmt.Println("confirmed:", ecs.ID(shot) != 0)
	match.Run(time.Second)
	fmt.Println("confirmed:", ecs.ID(shot) != 0)
	// Output:
	// bang
	// confirmed: false
	// confirmed: true
}

func ExampleInteract() {
	type Door struct{ Open bool }
	game := ecs.NewGame("doors")
	keys := ecs.Input[Keys](game)
	door := ecs.Component[Door](game, systems.Interactive())
	game.AddSystem(func(t *ecs.Tick) {
		for player := range t.Each(keys) {
			for e := range t.All(door) {
				if keys.Get(player).Use && systems.Interact(t, player, e) {
					door.Get(e).Open = !door.Get(e).Open
				}
			}
		}
	})

	match, player, me := play(game, keys)
	gate := match.Server.Spawn(nil, door)
	match.Run(time.Second)
	shown, _ := player.Entry(ecs.ID(gate))
	keys.Get(me).Use = true
	for _, wait := range []time.Duration{30 * time.Millisecond, time.Second} {
		match.Run(wait)
		fmt.Println("on screen:", door.Get(shown).Open, "on the server:", door.Get(gate).Open, "predicted:", ecs.IsPredicted(shown))
	}
	// Output:
	// on screen: true on the server: false predicted: true
	// on screen: true on the server: true predicted: false
}

func ExampleSimulate() {
	game := ecs.NewGame("ball")
	keys := ecs.Input[Keys](game)
	roll := func(b *Body, seconds float32) { b.Pos = b.Pos.Add(b.Vel.Scale(seconds)) }
	ball := ecs.Component[Body](game, ecs.ClientSimulated, systems.Simulate(roll, 0.05))

	match, player, _ := play(game, keys)
	e := match.Server.Spawn(nil, ball)
	ball.Get(e).Vel.X = 1
	match.Run(10 * time.Second)
	shown, _ := player.Entry(ecs.ID(e))
	fmt.Printf("%.0f\n", ball.Get(shown).Pos.X)
	// Output: 10
}

func ExampleRaycast() {
	game := ecs.NewGame("range")
	keys := ecs.Input[Keys](game)
	body := ecs.Component[Body](game, ecs.Predicted, systems.LagCompensated(600*time.Millisecond))
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(body) {
			body.Get(e).glide(t.Seconds())
		}
		for e := range t.Each(body, keys) {
			if k := keys.Get(e); k.Use {
				shooter, _ := systems.Seen(t, e, e, body)
				ray := components.Ray2{Origin: shooter.Pos, Direction: components.Heading(k.Aim)}
				target, _ := systems.Raycast(t, e, body, 40, func(_ *donburi.Entry, seen Body) (float32, bool) {
					return components.Circle{Center: seen.Pos, Radius: 0.1}.Cast(ray)
				})
				fmt.Println("hit:", target != nil)
			}
		}
	})

	match, player, me := play(game, body, keys)
	runner := match.Server.Spawn(nil, body)
	body.SetValue(runner, Body{Pos: components.Vec2{X: 10}, Vel: components.Vec2{Y: 5}})
	match.Run(time.Second)
	shown, _ := player.Entry(ecs.ID(runner))
	keys.SetValue(me, Keys{Use: true, Aim: body.Get(shown).Pos.Angle()})
	match.Run(time.Second)
	// Output: hit: true
}

func ExampleHits() {
	game := ecs.NewGame("co-op")
	keys, health := ecs.Input[Keys](game), ecs.Component[components.Health](game)
	slash := systems.Hits[Slash](game)
	slash.OnServer(func(_ *ecs.Tick, h systems.Hit[Slash]) bool {
		fair := h.Value.Damage > 0 && h.Value.Damage <= 10 && h.Target.HasComponent(health)
		if fair {
			health.Get(h.Target).Change(-int32(h.Value.Damage))
		}
		return fair
	})
	slash.OnClient(func(_ *ecs.Tick, h systems.Hit[Slash]) { fmt.Println("sparks at", h.Value.At) })
	swinging := true
	game.AddFrameSystem(func(t *ecs.Tick) {
		for foe := range t.All(health) {
			if swinging {
				swinging = slash.Claim(t, foe, Slash{Damage: 7, At: components.Vec2{X: 1, Y: 2}}) != nil
			}
		}
	})

	match, _, _ := play(game, keys)
	foe := match.Server.Spawn(nil, health)
	health.SetValue(foe, components.Health{Current: 20, Max: 20})
	match.Run(time.Second)
	fmt.Println(health.Get(foe).Current, "left")
	// Output:
	// sparks at {1 2}
	// 13 left
}

func ExampleExtrapolate() {
	game := ecs.NewGame("platforms")
	ecs.Component[Body](game,
		systems.Extrapolate("Pos", "Vel", 200*time.Millisecond),
		systems.Chase("Pos", nil, 1),
		systems.TeleportBeyond("Pos", 8),
		systems.Constrain(func(_ *donburi.Entry, _ Body, shown *Body) { shown.Pos.Y = max(shown.Pos.Y, 0) }),
	)
	fmt.Println(game.Check())
	// Output: <nil>
}
