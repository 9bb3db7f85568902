package systems_test

import (
	"fmt"
	"math"
	"math/rand/v2"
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

// usual is a good connection to a server in the same part of the world.
var usual = netsim.Conditions{RTT: 100 * ms}

// crowd is a rig with walkers that keep their speed along X, so that X tells the time, and that wander along Y.
type crowd struct {
	*rig
	player  *player
	walkers []*donburi.Entry
	// seenX is where the server last took the player to have seen the first walker, when it pressed Use.
	seenX float64
}

func newCrowd(t *testing.T, walkers int, c netsim.Conditions, seed uint64) *crowd {
	r, random := &crowd{rig: newRig(t, systems.LagCompensated(time.Second))}, rand.New(rand.NewPCG(seed, 1))
	kind := r.glider()
	r.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(kind) {
			r.body.Get(e).Vel.Y = 4 * (random.Float32() - 0.5)
		}
		for e := range t.Each(r.keys) {
			if r.keys.Get(e).Use {
				seen, _ := systems.Seen(t, e, r.walkers[0], r.body)
				r.seenX = float64(seen.Pos.X)
			}
		}
	})
	r.Match = netsim.NewMatch(t, r.Game, &netsim.Options{Conditions: c, Seed: seed})
	for range walkers {
		r.walkers = append(r.walkers, r.spawn(kind, Body{Vel: Vec2{X: speed}}))
	}
	r.player = r.join()
	return r
}

// lateness returns how far behind the server the player is shown the walkers: on average, and at most.
func (r *crowd) lateness() (mean, most time.Duration) {
	for _, e := range r.walkers {
		behind := time.Hour
		if shown, ok := r.player.Replica(e); ok {
			behind = time.Duration((r.x(e) - r.x(shown)) / speed * float64(time.Second))
		}
		mean += behind / time.Duration(len(r.walkers))
		most = max(most, behind)
	}
	return mean, most
}

// seenError presses Use, and returns how far in time the server's idea of the screen is from the screen.
func (r *crowd) seenError() time.Duration {
	shown, _ := r.player.Replica(r.walkers[0])
	onScreen := r.x(shown)
	r.seenX = math.Inf(1)
	r.player.keys().Use = true
	r.Until(func() bool { return !math.IsInf(r.seenX, 1) })
	return time.Duration(math.Abs(r.seenX-onScreen) / speed * float64(time.Second))
}

// during has the player's connection in other conditions for a while.
func (r *crowd) during(d time.Duration, c netsim.Conditions) {
	r.player.Conn.SetConditions(c)
	r.Run(d)
	r.player.Conn.SetConditions(usual)
}

func TestAllIsBackToNormalASecondAfterABreak(t *testing.T) {
	dropOneWay := func(upward bool) func(*crowd) {
		return func(r *crowd) {
			r.player.Conn.Filter(func(toServer bool, _ []byte) bool { return toServer != upward })
			r.Run(1500 * ms)
			r.player.Conn.Filter(nil)
		}
	}
	breaks := map[string]func(*crowd){
		"nothing reaches the server": dropOneWay(true),
		"nothing reaches the client": dropOneWay(false),
		"a round trip of 300 ms":     func(r *crowd) { r.during(3*time.Second, netsim.Conditions{RTT: 300 * ms}) },
		"a round trip of 600 ms":     func(r *crowd) { r.during(3*time.Second, netsim.Conditions{RTT: 600 * ms}) },
		"heavy loss":                 func(r *crowd) { r.during(2*time.Second, netsim.Conditions{RTT: 100 * ms, Loss: 0.8, Burst: 8}) },
	}
	for _, d := range []time.Duration{300 * ms, 700 * ms, 1500 * ms, 4 * time.Second, 8 * time.Second} {
		breaks[fmt.Sprint("an outage of ", d)] = func(r *crowd) {
			r.player.Conn.Outage(d)
			r.Run(d)
		}
		breaks[fmt.Sprint("a client's stall of ", d)] = func(r *crowd) {
			r.player.Stall(d)
			r.Run(d)
		}
		breaks[fmt.Sprint("a server's stall of ", d)] = func(r *crowd) {
			r.StallServer(d)
			r.Run(d)
		}
	}
	for name, disrupt := range shorttest.Named(breaks) {
		t.Run(name, func(t *testing.T) {
			for moment := range shorttest.Count(uint64(4)) {
				r := newCrowd(t, 8, usual, moment)
				r.Run(time.Duration(moment) * 209 * ms)
				_, lateBefore := r.lateness()
				before, budget := r.player.Stats(), r.player.peer.Stats().Budget

				disrupt(r)
				r.Run(time.Second)

				mean, most := r.lateness()
				after := r.player.Stats()
				assert.Less(t, most, lateBefore+100*ms, "others are shown late")
				assert.InDelta(t, mean-lateBefore, after.Delay-before.Delay, float64(35*ms), "Delay is not what is shown")
				assert.Less(t, after.Lead, before.Lead+100*ms, "the client runs too far ahead")
				assert.Equal(t, budget, r.player.peer.Stats().Budget)
				assert.Less(t, r.seenError(), 3*ms)
				assert.Zero(t, r.player.lateShare(time.Second))
			}
		})
	}
}

func TestTheClocksFollowAStepInTheRoundTripWithinASecond(t *testing.T) {
	for _, step := range shorttest.Cases([][2]time.Duration{{20 * ms, 120 * ms}, {100 * ms, 500 * ms}, {120 * ms, 20 * ms}, {500 * ms, 100 * ms}}) {
		for _, asymmetry := range []float64{-1, 0, 1} {
			t.Run(fmt.Sprint(step, asymmetry), func(t *testing.T) {
				r := newCrowd(t, 8, netsim.Conditions{RTT: step[0], Asymmetry: asymmetry}, 1)
				r.Run(2 * time.Second)
				r.player.Conn.SetConditions(netsim.Conditions{RTT: step[1], Asymmetry: asymmetry})
				r.Run(step[1]/2 + time.Second)
				_, late := r.lateness()
				lead := r.player.Stats().Lead
				assert.Zero(t, r.player.lateShare(time.Second))

				r.Run(5 * time.Second)
				_, settled := r.lateness()
				assert.InDelta(t, settled, late, float64(60*ms))
				assert.InDelta(t, r.player.Stats().Lead, lead, float64(100*ms))
			})
		}
	}
}

func TestADriftingClockIsFollowed(t *testing.T) {
	for _, drift := range []float64{-0.02, -0.001, 0.001, 0.02} {
		t.Run(fmt.Sprint(drift), func(t *testing.T) {
			r := newCrowd(t, 8, usual, 1)
			_, before := r.lateness()
			r.player.Drift = drift
			assert.Zero(t, r.player.lateShare(30*time.Second))
			_, after := r.lateness()
			assert.Less(t, after, before+100*ms)
			assert.Less(t, r.seenError(), 3*ms)
		})
	}
}

func TestTheControlsWorkSoonAfterAServersStall(t *testing.T) {
	for _, stall := range []time.Duration{500 * ms, time.Second, 2 * time.Second, 3 * time.Second, 8 * time.Second} {
		t.Run(fmt.Sprint(stall), func(t *testing.T) {
			r := newRig(t)
			p := r.start(usual)
			r.StallServer(stall)
			r.Run(stall + 500*ms)

			pressedAt := r.Elapsed()
			p.keys().Move = 1
			r.Until(func() bool { return r.x(p.me) > 0 })
			assert.LessOrEqual(t, r.Elapsed()-pressedAt, 100*ms, "until it shows")
			r.Until(func() bool { return r.x(p.onServer) > 0 })
			assert.LessOrEqual(t, r.Elapsed()-pressedAt, 400*ms, "until the server has it")
		})
	}
}

func TestTheKeysWorkAtARoundTripOfSeconds(t *testing.T) {
	for _, rtt := range []time.Duration{2500 * ms, 3500 * ms, 7 * time.Second} {
		t.Run(fmt.Sprint(rtt), func(t *testing.T) {
			r := newRig(t)
			p := r.start(netsim.Conditions{RTT: rtt})
			r.Run(2 * rtt)
			p.keys().Move = 1
			r.Run(3 * time.Second)
			p.keys().Move = 0
			r.Run(3 * rtt)

			require.NoError(t, p.Err)
			assert.InEpsilon(t, 3*speed, r.x(p.onServer), 0.05)
			assert.InDelta(t, r.x(p.onServer), r.x(p.me), 0.01)
		})
	}
}

func TestTheLeadIsSoonBackAfterAServersStallAtAnyRate(t *testing.T) {
	for _, rates := range [][2]int{{60, 30}, {60, 20}, {30, 30}, {30, 15}, {20, 20}, {30, 10}} {
		t.Run(fmt.Sprint(rates), func(t *testing.T) {
			r := rigOn(t, ecs.NewGame("rig", ecs.TickRate(rates[0]), ecs.SendRate(rates[1])))
			p := r.start(usual)
			before := p.Stats().Lead
			r.StallServer(3 * time.Second)
			r.Run(4 * time.Second)
			assert.Less(t, p.Stats().Lead, before+100*ms)
		})
	}
}

func TestAClientWhoseFramesAreAllSlowStillPlays(t *testing.T) {
	r, presses := newRig(t), 0
	r.onUse(func(t *ecs.Tick, _ *donburi.Entry) {
		if t.IsServer() {
			presses++
		}
	})
	p := r.start(usual)
	p.Draw = func() { p.Stall(1500 * ms) }
	r.Run(5 * time.Second)
	frames := 0
	p.Input = func() {
		frames++
		p.keys().Use = frames <= 10
	}
	r.Until(func() bool { return frames == 12 })
	assert.Equal(t, 10, presses)
}
