package platformer

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

const (
	winningCoins = 25
	forfeit      = 3 // coins that go with the last heart
	hearts       = 3

	coinRadius, shotRadius = 0.4, 0.2
	shotSpeed, patrolSpeed = 26, 3 // per second
)

// Times are in ticks.
const (
	reload    = tickRate / 3
	safety    = tickRate
	coinAway  = 6 * tickRate
	knockout  = 5 * tickRate
	afterRace = 4 * tickRate
)

func host(srv *replication.Server) {
	for _, at := range hoards {
		coin.Get(srv.Spawn(nil, coin)).Pos = at
		coin.Get(srv.Spawn(nil, coin)).Pos = kit.V(width-at.X, at.Y)
	}
	for _, lair := range lairs {
		monster.SetValue(srv.Spawn(nil, monster), Monster{Ledge: lair, X: ledges[lair].Min.X + 1, Vel: patrolSpeed})
	}
	srv.OnJoin(func(p *replication.Peer) {
		e := srv.Spawn(p, body, keys, racer, gun)
		racer.Get(e).Name = p.Identity().Name
		start(e)
	})
}

func start(e *donburi.Entry) {
	at := starts[int(ecs.Owner(e))%len(starts)]
	body.SetValue(e, Body{Pos: at, Left: at.X > width/2})
	racer.Get(e).Hearts = hearts
}

func shoot(t *ecs.Tick) {
	for e := range t.Each(body, keys, gun) {
		if b, g := *body.Get(e), gun.Get(e); keys.Get(e).Fire && t.Number() >= g.Ready {
			g.Ready = t.Number() + reload
			muzzle := b.Pos.Add(kit.V(b.facing()/2, -0.5))
			shot.SetValue(systems.SpawnPredicted(t, e, shot), Shot{Pos: muzzle, Vel: kit.V(b.facing()*shotSpeed, 0)})
		}
	}
}

func fly(t *ecs.Tick) {
	for e := range t.Each(shot) {
		s := shot.Get(e)
		if s.Pos = s.Pos.Add(s.Vel.Scale(t.Seconds())); blocked(around(s.Pos, shotRadius)) {
			t.Despawn(e)
		}
	}
}

// collect makes a coin vanish at once for whoever touches it. Only the server's count of coins is kept.
func collect(t *ecs.Tick) {
	if race.Get(t.World()).Winner != ecs.Nobody {
		return
	}
	for player := range t.Each(body, keys, racer) {
		for e := range t.All(coin) {
			if coin.Get(e).within(*body.Get(player), t.Number()) && systems.Interact(t, player, e) {
				coin.Get(e).From = t.Number() + coinAway
				racer.Get(player).Coins++
			}
		}
	}
}

// within reports whether the coin is there at a tick, and in a player's reach.
func (c Coin) within(b Body, tick int64) bool {
	return tick >= c.From && overlap(around(c.Pos, coinRadius), standing(b.Pos))
}

func strike(t *ecs.Tick) {
	for e := range t.Each(shot) {
		if hits(t, around(shot.Get(e).Pos, shotRadius), ecs.Owner(e)) {
			t.Despawn(e)
		}
	}
}

// hits knocks out a monster or hurts a rival, if there is one in a shot's way.
func hits(t *ecs.Tick, at box, shooter ecs.PeerID) bool {
	for e := range t.Each(monster) {
		if m := monster.Get(e); m.Down == 0 && overlap(at, standing(m.feet())) {
			m.Down = knockout
			return true
		}
	}
	for e := range t.Each(body, racer) {
		if ecs.Owner(e) != shooter && overlap(at, standing(body.Get(e).Pos)) {
			hurt(t, e)
			return true
		}
	}
	return false
}

func bite(t *ecs.Tick) {
	for beast := range t.Each(monster) {
		for e := range t.Each(body, racer) {
			if m := monster.Get(beast); m.Down == 0 && overlap(standing(m.feet()), standing(body.Get(e).Pos)) {
				hurt(t, e)
			}
		}
	}
}

func hurt(t *ecs.Tick, e *donburi.Entry) {
	r := racer.Get(e)
	if t.Number() < r.SafeUntil {
		return
	}
	r.SafeUntil = t.Number() + safety
	if r.Hearts--; r.Hearts == 0 {
		r.Coins = max(r.Coins-forfeit, 0)
		start(e)
		systems.Teleport(t, e)
	}
}

// judge names the winner, and a little later starts the next round.
func judge(t *ecs.Tick) {
	round := race.Get(t.World())
	over := round.Winner != ecs.Nobody && t.Number() >= round.next
	for e := range t.Each(body, racer) {
		if r := racer.Get(e); over {
			r.Coins = 0
			start(e)
			systems.Teleport(t, e)
		} else if r.Coins >= winningCoins && round.Winner == ecs.Nobody {
			*round = Race{Winner: ecs.Owner(e), next: t.Number() + afterRace}
		}
	}
	if over {
		*round = Race{}
	}
}
