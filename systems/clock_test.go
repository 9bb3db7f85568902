package systems_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// lateShare returns the share of the player's inputs that miss their tick in the next while.
func (p *player) lateShare(while time.Duration) float64 {
	before := p.peer.Stats()
	p.rig.Run(while)
	after := p.peer.Stats()
	return float64(after.LateInputs-before.LateInputs) / float64(after.Inputs-before.Inputs)
}

func TestTheDelayAdaptsToJitterAndLoss(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	delay := func(c netsim.Conditions) float64 {
		p.Conn.SetConditions(c)
		r.Run(10 * time.Second)
		return p.Stats().Delay.Seconds()
	}
	calm := delay(far)
	assert.InDelta(t, 0.04, calm, 0.01)
	assert.Greater(t, delay(netsim.Conditions{RTT: 200 * ms, Jitter: 60 * ms}), calm+0.03)
	assert.Greater(t, delay(netsim.Conditions{RTT: 200 * ms, Loss: 0.2}), calm+0.03)
	assert.InDelta(t, calm, delay(far), 0.005)
}

func TestTheClocksStretchWhenTheLatencyChanges(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	p.keys().Move = 1
	r.Run(time.Second)
	shown := p.record(p.ShownTick)
	ticks := p.record(func() float64 { return float64(p.Tick()) })
	for _, rtt := range []time.Duration{300 * ms, 150 * ms, 20 * ms} {
		p.Conn.SetConditions(netsim.Conditions{RTT: rtt})
		r.Run(6 * time.Second)
		assert.Zero(t, p.lateShare(time.Second))
		assert.InDelta(t, (rtt + 60*ms).Seconds(), p.Stats().Lead.Seconds(), 0.02)
	}
	least, most := shown.stepRange()
	assert.GreaterOrEqual(t, least, 0.0)
	assert.Less(t, most, 1.21*60/frameRate)
	assert.Equal(t, 1.0, ticks.maxStep())
}

func TestInputsAreInTimeAtAnyFrameRateAndLoss(t *testing.T) {
	for _, c := range []struct {
		rate int
		loss float64
	}{{10, 0.05}, {30, 0.05}, {60, 0.05}, {60, 0.25}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := newRig(t)
			p := r.start(netsim.Conditions{RTT: 200 * ms, Jitter: 25 * ms, Loss: c.loss})
			p.FrameRate = c.rate
			r.Run(10 * time.Second)
			assert.Less(t, p.lateShare(time.Minute), 0.01)
		})
	}
}

func TestTheClocksNeedNoTuningAtOtherRates(t *testing.T) {
	for _, rates := range shorttest.Cases([][2]int{{15, 15}, {20, 2}, {60, 25}, {128, 64}, {240, 20}}) {
		for _, c := range []netsim.Conditions{{}, jittery} {
			t.Run(fmt.Sprint(rates, c.RTT), func(t *testing.T) {
				r := rigOn(t, ecs.NewGame("rates", ecs.TickRate(rates[0]), ecs.SendRate(rates[1])))
				p, walker := r.start(c), r.join()
				walker.keys().Move = 1
				r.Run(10 * time.Second)
				own, seen := walker.follow(walker.me), p.follow(p.await(walker.onServer))
				assert.Zero(t, walker.lateShare(10*time.Second))
				for _, path := range []*trace{own, seen} {
					least, most := path.stepRange()
					assert.GreaterOrEqual(t, least, 0.0)
					assert.Less(t, most, 1.5*stepPerFrame)
				}
			})
		}
	}
}

func TestAClientRecoversFromAStallOrAnOutage(t *testing.T) {
	for name, disrupt := range map[string]func(*player){
		"stall": func(p *player) { p.Stall(5 * time.Second) },
		"outage": func(p *player) {
			p.Conn.Outage(5 * time.Second)
			p.rig.Run(20 * time.Second) // for this long it keeps a margin for further loss
		},
		"lag spike": func(p *player) {
			p.Conn.SetConditions(netsim.Conditions{RTT: 1800 * ms})
			p.rig.Run(10 * time.Second)
			p.Conn.SetConditions(far)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			p := r.start(far)
			p.keys().Move = 1
			before := p.Stats()
			replayed := p.record(func() float64 { return float64(p.Stats().ReplayedTicks) })
			disrupt(p)
			r.Run(10 * time.Second)

			assert.Zero(t, p.lateShare(time.Second))
			assert.LessOrEqual(t, replayed.maxStep(), 128.0)
			assert.InDelta(t, before.Delay, p.Stats().Delay, float64(10*ms))
			assert.InDelta(t, before.Lead, p.Stats().Lead, float64(20*ms))
			r.Converge()
		})
	}
}

// The server drops the time that it has lost, which leaves its clients so far ahead that it refuses their inputs.
func TestAClientFindsTheClockOfAServerThatHasStalled(t *testing.T) {
	r, network := newRig(t), netsim.NewNetwork(1, far)
	server, err := replication.NewServer(r.Game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	server.Listen(network.Listener())
	server.OnJoin(func(p *replication.Peer) { server.Spawn(p, r.body, r.keys) })
	client, err := replication.NewClient(r.Game, ecs.NewWorld(), network.Dial(), nil)
	require.NoError(t, err)
	run := func(seconds int, sides ...func(time.Time) error) {
		for range 60 * seconds {
			network.Advance(time.Second / 60)
			for _, update := range sides {
				require.NoError(t, update(network.Now()))
			}
		}
	}
	run(3, server.Update, client.Update)
	before, peer := client.Stats(), slices.Collect(server.Peers())[0]
	run(10, client.Update)
	run(4, server.Update, client.Update)
	late := peer.Stats().LateInputs
	run(1, server.Update, client.Update)

	assert.Equal(t, late, peer.Stats().LateInputs)
	assert.InDelta(t, before.Lead, client.Stats().Lead, float64(120*ms), "it still keeps a margin for loss")
	assert.InDelta(t, before.Delay, client.Stats().Delay, float64(20*ms))
}
