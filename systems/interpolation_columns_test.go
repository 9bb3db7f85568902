package systems_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// A client interpolates ordinary entities in bulk, and others one by one. These tests hold the two ways equal.

type Wanderer struct {
	X    float64 `net:"step=1/1024"`
	Lap  int
	Name string
}

// twins is two entities that the server gives the same values. One has a hook, and so is never shown in bulk.
type twins struct {
	*netsim.Match
	wanderer      *donburi.ComponentType[Wanderer]
	hat           donburi.IComponentType
	plain, hooked *donburi.Entry
}

func newTwins(t *testing.T, c netsim.Conditions, change func(tw *twins, tick *ecs.Tick, e *donburi.Entry)) *twins {
	g := ecs.NewGame("twins")
	tw := &twins{wanderer: ecs.Component[Wanderer](g), hat: ecs.Tag(g, "hat")}
	hooked := ecs.Kind(g, "hooked", ecs.With(tw.wanderer, systems.OnApply(func(*donburi.Entry) {})))
	g.AddServerSystem(func(tick *ecs.Tick) {
		for _, e := range []*donburi.Entry{tw.plain, tw.hooked} {
			change(tw, tick, e)
		}
	})
	tw.Match = netsim.NewMatch(t, g, &netsim.Options{Conditions: c, Seed: 1, FrameRate: frameRate})
	tw.plain, tw.hooked = tw.Server.Spawn(nil, tw.wanderer), tw.Server.Spawn(nil, hooked)
	return tw
}

// wander moves for a second and a half, and then rests for half a second.
func wander(tw *twins, tick *ecs.Tick, e *donburi.Entry) {
	if n := tick.Number(); n%120 < 90 {
		w := tw.wanderer.Get(e)
		w.X, w.Lap = 10*math.Sin(float64(n)/40), int(n/7)
	}
}

func TestBulkInterpolationShowsWhatThatOfOneEntityDoes(t *testing.T) {
	changes := map[string]func(*twins, *ecs.Tick, *donburi.Entry){
		"moving and resting": wander,
		"with a tag that comes and goes": func(tw *twins, tick *ecs.Tick, e *donburi.Entry) {
			wander(tw, tick, e)
			switch tick.Number() % 74 {
			case 0:
				e.AddComponent(tw.hat)
			case 37:
				e.RemoveComponent(tw.hat)
			}
		},
		"with changes of tag and name in quick succession": func(tw *twins, tick *ecs.Tick, e *donburi.Entry) {
			wander(tw, tick, e)
			switch tick.Number() % 97 {
			case 0, 30, 62:
				e.AddComponent(tw.hat)
			case 3, 60, 80:
				e.RemoveComponent(tw.hat)
			case 33, 82:
				tw.wanderer.Get(e).Name = string(rune('a' + tick.Number()%26))
			}
		},
		"with a changing name": func(tw *twins, tick *ecs.Tick, e *donburi.Entry) {
			wander(tw, tick, e)
			tw.wanderer.Get(e).Name = string(rune('a' + tick.Number()/53%26))
		},
		"with teleports": func(tw *twins, tick *ecs.Tick, e *donburi.Entry) {
			wander(tw, tick, e)
			if tick.Number()%47 == 0 {
				systems.Teleport(tick, e)
			}
		},
	}
	networks := map[string]netsim.Conditions{
		"perfect": {}, "jittery": jittery, "bad": bad,
		"out of order": {RTT: 100 * ms, Jitter: 20 * ms, Loss: 0.1, Burst: 3, Reorder: 0.2, Duplicate: 0.1},
	}
	for name, change := range shorttest.Named(changes) {
		for network, conditions := range shorttest.Named(networks) {
			t.Run(name+" on a network that is "+network, func(t *testing.T) {
				tw := newTwins(t, conditions, change)
				p := tw.Join(nil)
				tw.Run(2 * time.Second)
				plain, _ := p.Entry(ecs.ID(tw.plain))
				hooked, _ := p.Entry(ecs.ID(tw.hooked))
				frames := 0
				p.Draw = func() {
					got, want := tw.wanderer.GetValue(plain), tw.wanderer.GetValue(hooked)
					require.InDelta(t, want.X, got.X, 1e-4, "at tick %.2f", p.ShownTick())
					got.X = want.X
					require.Equal(t, want, got, "at tick %.2f", p.ShownTick())
					require.Equal(t, hooked.HasComponent(tw.hat), plain.HasComponent(tw.hat))
					frames++
				}
				tw.Run(2 * time.Minute)
				assert.Greater(t, frames, 1000)
			})
		}
	}
}
