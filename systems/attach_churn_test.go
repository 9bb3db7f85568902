package systems_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

func TestRidersEndInTheirSeatsWhateverCameBefore(t *testing.T) {
	r := newAttachRig(t, nil, systems.LagCompensated(time.Second))
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		systems.Raycast(t, e, r.body, 1, func(*donburi.Entry, Body) (float32, bool) { return 0, false })
	})
	players := []*player{r.start(netsim.Conditions{RTT: 150 * ms, Jitter: 40 * ms, Loss: 0.15, Reorder: 0.1}), r.join()}
	spawn := func() *donburi.Entry { return r.Server.Spawn(nil, r.body, r.keys) }
	things := []*donburi.Entry{spawn(), spawn(), spawn(), spawn(), spawn()}
	for _, p := range players {
		p.Input = func() {
			for e := range ecs.All(p.World(), r.keys) {
				*r.keys.Get(e) = Keys{Move: 1, Use: p.Tick()%16 == 0}
			}
		}
	}
	random, checked := rand.New(rand.NewPCG(1, 2)), 0
	for round := range shorttest.Count(15) {
		for range 25 {
			i := random.IntN(len(things))
			switch e := things[i]; random.IntN(10) {
			case 0:
				e.RemoveComponent(r.seat)
			case 1:
				donburi.Add(e, r.seat, &Seat{})
			case 2:
				e.Remove()
				things[i] = spawn()
			case 3:
				e.RemoveComponent(r.body)
				r.Run(time.Duration(random.IntN(100)) * ms)
				e.AddComponent(r.body)
			case 4:
				systems.Teleport(r.Server, e)
			case 5, 6:
				ecs.SetOwner(e, []ecs.PeerID{ecs.Nobody, players[0].ID(), players[1].ID()}[random.IntN(3)])
			default:
				r.board(e, things[random.IntN(len(things))])
			}
			r.Run(time.Duration(random.IntN(100)) * ms)
		}
		r.Run(3 * time.Second)
		for _, e := range things {
			if parent := r.parentOf(e); parent != nil {
				for _, p := range players {
					assert.Equal(t, r.body.Get(p.await(parent)).Pos.Add(Vec2{Y: 1}), r.body.Get(p.await(e)).Pos, "round %d", round)
					checked++
				}
			}
		}
		if round%3 == 0 {
			r.Converge()
		}
	}
	assert.Greater(t, checked, shorttest.Count(10))
}

// parentOf returns the parent of a server's entity, or nil if it has none or its parents form a cycle.
func (c *attachRig) parentOf(e *donburi.Entry) (parent *donburi.Entry) {
	for range 10 {
		if !e.HasComponent(c.seat) {
			return parent
		}
		next, ok := ecs.Entry(e.World, c.seat.Get(e).On)
		if !ok {
			return parent
		}
		e = next
		if parent == nil {
			parent = next
		}
	}
	return nil
}
