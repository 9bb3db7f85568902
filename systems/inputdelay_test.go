package systems_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

const oneTrackTick = time.Second / 60

func delayed(lowest, highest int) *netsim.PlayerOptions {
	return &netsim.PlayerOptions{Client: &replication.ClientOptions{InputDelay: replication.InputDelay{Min: lowest, Max: highest}}}
}

func TestAnInputDelayPutsInputsOffAndShortensTheLead(t *testing.T) {
	r := newTrack(t).start(trackNetwork)
	plain, _ := r.driver(nil)
	p, kart := r.driver(delayed(3, 0))
	r.Run(3 * time.Second)
	assert.Less(t, plain.Stats().Lead, 210*ms, "it sends its inputs at every tick")
	assert.InDelta(t, 3*oneTrackTick, plain.Stats().Lead-p.Stats().Lead, float64(oneTrackTick))

	own, pressedAfter := r.copyOf(p, kart), p.Tick()
	r.pedals.Get(own).Horn = true
	r.Until(func() bool { return r.kart.Get(own).Horns == 1 })
	assert.InDelta(t, pressedAfter+1+3, p.Tick(), 1, "a count is shown once its tick is over")
	r.Until(func() bool { return r.kart.Get(kart).Horns == 1 })
	assert.Equal(t, pressedAfter+1+3, r.Server.Tick())
}

func TestAnInputDelayFollowsTheRoundTripBetweenItsBounds(t *testing.T) {
	r := newTrack(t).start(trackNetwork)
	p, _ := r.driver(delayed(2, 6))
	for _, c := range []struct {
		rtt   time.Duration
		ticks float64
	}{{200 * ms, 6}, {0, 2}, {64 * ms, 4}} {
		p.Conn.SetConditions(netsim.Conditions{RTT: c.rtt})
		r.Run(5 * time.Second)
		assert.InDelta(t, c.ticks, p.Stats().InputDelay.Seconds()*60, 1.01, "at %v", c.rtt)
		assert.InDelta(t, 4, p.Stats().InputDelay.Seconds()*60, 2.01)
	}
}

func TestChangingTheInputDelayLosesNoPressAndCausesNoCorrection(t *testing.T) {
	for _, c := range []netsim.Conditions{trackNetwork, {}} {
		r := newTrack(t)
		type Note struct{ Tick int64 }
		note := ecs.Component[Note](r.game, ecs.ClientAuthoritative)
		r.start(c)
		p, kart := r.driver(nil)
		r.Run(2 * time.Second)
		own, random := r.copyOf(p, kart), rand.New(rand.NewPCG(1, 2))
		before, lateBefore := p.Stats().Corrections, p.Peer().Stats().LateInputs
		const presses = 200
		for i := range presses {
			if i%10 == 0 {
				require.NoError(t, p.SetInputDelay(replication.InputDelay{Min: random.IntN(13)}))
			}
			r.pedals.SetValue(own, Pedals{Gas: int8(random.IntN(5)), Horn: true})
			r.Run(70 * ms)
		}
		r.Run(time.Second)
		assert.Equal(t, presses, r.kart.Get(kart).Horns)
		assert.Equal(t, before, p.Stats().Corrections)
		assert.Equal(t, lateBefore, p.Peer().Stats().LateInputs)

		// What the client writes itself is not put off, and still comes in time.
		require.NoError(t, p.SetInputDelay(replication.InputDelay{Min: 5}))
		kart.AddComponent(note)
		r.Run(2 * time.Second)
		p.Input = func() { note.Get(own).Tick = p.Tick() + 1 }
		r.Run(time.Second)
		assert.Equal(t, r.Server.Tick(), note.Get(kart).Tick)
	}
}

func TestABadInputDelayIsRefused(t *testing.T) {
	r := newTrack(t).start(trackNetwork)
	p := r.Join(nil)
	assert.ErrorContains(t, p.SetInputDelay(replication.InputDelay{Min: -1}), "keep it from 0 to 12")
	assert.ErrorContains(t, p.SetInputDelay(replication.InputDelay{Min: 4, Max: 2}), "Max 2 below Min 4")
	_, err := replication.NewClient(r.game, ecs.NewWorld(), r.Server.Connect(), delayed(0, 13).Client)
	assert.ErrorContains(t, err, "keep it from 0 to 12")
}
