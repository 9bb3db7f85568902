package platformer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func TestNoFrameShowsAPlayerInsideTheFloor(t *testing.T) {
	var shown, inside, ahead int
	for seed, frameRate := range []int{60, 144} {
		m := newMatch(t, uint64(seed), 4)
		addBots(m, uint64(seed))
		for _, p := range m.Players {
			p.FrameRate = frameRate
			p.Draw = func() {
				for e := range ecs.All(p.World(), body) {
					b := body.Get(e)
					shown++
					if blocked(hitboxAt(b.Pos)) {
						inside++
					}
					if known := systems.Confirmed(p.Client, e, body); !ecs.IsMine(e) && b.Pos.Sub(known.Pos).Dot(known.Vel) > 0 {
						ahead++
					}
				}
			}
		}
		m.Run(45 * time.Second)
	}
	t.Logf("of %d players shown, %d were inside something solid, and %d ahead of the newest snapshot", shown, inside, ahead)
	assert.Zero(t, inside)
	assert.Greater(t, ahead, shown/10, "others are extrapolated")
}

func TestACoinReachedTogetherGoesToExactlyOne(t *testing.T) {
	const races = 40
	var contested int
	for seed := range uint64(races) {
		m := newMatch(t, seed, 2)
		removeAll(m, monster)
		removeAll(m, coin)
		coin.Get(m.Server.Spawn(nil, coin)).Pos = kit.V(20, height-1)
		placePlayers(m, kit.V(16, height), kit.V(24, height))

		// Both set out at the same tick, give or take two, and each notes whether it saw itself take the coin.
		startAt, took := m.Server.Tick()+30, [2]bool{}
		for i, p := range m.Players {
			p.Input = func() {
				if p.Tick() >= startAt+int64(i)*(int64(seed%5)-2) {
					keys.Get(entityOf(p.World(), p)).Run = float32(1 - 2*i)
				}
			}
			p.Draw = func() {
				for e := range ecs.All(p.World(), coin) {
					took[i] = took[i] || coin.Get(e).From > 0 && systems.Confirmed(p.Client, e, coin).From == 0
				}
			}
		}
		m.Run(2 * time.Second)
		m.Converge()

		if took[0] && took[1] {
			contested++
		}
		for _, p := range m.Players {
			coins := []int{racer.Get(entityOf(p.World(), m.Players[0])).Coins, racer.Get(entityOf(p.World(), m.Players[1])).Coins}
			assert.ElementsMatch(t, []int{0, 1}, coins, "seed %d", seed)
		}
	}
	t.Logf("in %d of %d races, both players saw themselves take the coin", contested, races)
	assert.Greater(t, contested, races/2)
}

func TestAFarJumpIsShownAsOneAndANearOneIsSmoothed(t *testing.T) {
	for distance, jumps := range map[float32]bool{2: false, 20: true} {
		m := newMatch(t, 1, 2)
		removeAll(m, monster)
		placePlayers(m, kit.V(5, height))
		moved, watcher, between := m.Players[0], m.Players[1], 0
		watcher.Draw = func() {
			if x := body.Get(entityOf(watcher.World(), moved)).Pos.X; x > 5.1 && x < 4.9+distance {
				between++
			}
		}
		placePlayers(m, kit.V(5+distance, height))
		assert.InDelta(t, 5+distance, body.Get(entityOf(watcher.World(), moved)).Pos.X, 0.05)
		assert.Equal(t, jumps, between == 0, "%d frames on the way of %v", between, distance)
	}
}
