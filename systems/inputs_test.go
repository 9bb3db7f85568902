package systems_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/netsim"
)

// Events has each sort of field that must count once.
type Events struct {
	Fire   bool    `net:"pressed"`
	Weapon uint16  `net:"pressed"`
	Say    string  `net:"pressed"`
	Turn   float32 `net:"summed,min=-2,max=2,step=1/8"`
	Scroll int8    `net:"summed"`
}

// tally is what one side's ticks have counted.
type tally struct {
	fired   int
	weapons []uint16
	said    []int // the lengths
	turned  float32
	scrolls int
}

func (c *tally) add(e Events) {
	if e.Fire {
		c.fired++
	}
	if e.Weapon != 0 {
		c.weapons = append(c.weapons, e.Weapon)
	}
	if e.Say != "" {
		c.said = append(c.said, len(e.Say))
	}
	c.turned += e.Turn
	c.scrolls += int(e.Scroll)
}

// eventRig counts the events of one player on both sides.
type eventRig struct {
	*rig
	player         *player
	events         *donburi.ComponentType[Events]
	client, server tally
	// The ticks in which Fire was pressed.
	clientTicks, serverTicks []int64
}

func newEventRig(t *testing.T, c netsim.Conditions, opts ...ecs.GameOption) *eventRig {
	r := &eventRig{rig: rigOn(t, ecs.NewGame("events", opts...))}
	r.events = ecs.Input[Events](r.Game)
	r.each(r.events, func(t *ecs.Tick, e *donburi.Entry) {
		if t.IsReplay() {
			return
		}
		count, ticks := &r.client, &r.clientTicks
		if t.IsServer() {
			count, ticks = &r.server, &r.serverTicks
		}
		count.add(r.events.GetValue(e))
		if r.events.Get(e).Fire {
			*ticks = append(*ticks, t.Number())
		}
	})
	r.player = r.start(c, r.events)
	return r
}

func (r *eventRig) give(e Events) { r.events.SetValue(r.player.me, e) }

// mash gives events in every few frames for a while, with sums near the end of their range.
func (r *eventRig) mash(d time.Duration) {
	for end := r.Elapsed() + d; r.Elapsed() < end; r.Run(35 * ms) {
		r.give(Events{Fire: true, Weapon: uint16(len(r.client.weapons) + 1), Turn: 1.5, Scroll: 100})
	}
}

func (r *eventRig) dropped() int64 {
	return r.player.Stats().DroppedInputs + r.player.peer.Stats().DroppedInputs
}

func TestEventsOfASlowFrameCountOnceAndInTheirTick(t *testing.T) {
	for _, c := range []struct {
		rtt      time.Duration
		sendRate int
	}{{100 * ms, 30}, {100 * ms, 60}, {200 * ms, 30}} {
		for _, frame := range shorttest.Cases([]time.Duration{60 * ms, 110 * ms, 170 * ms, 230 * ms, 600 * ms}) {
			t.Run(fmt.Sprint(c, frame), func(t *testing.T) {
				r := newEventRig(t, netsim.Conditions{RTT: c.rtt}, ecs.SendRate(c.sendRate))
				for range 20 {
					r.give(Events{Fire: true, Turn: 1})
					r.player.Stall(frame)
					r.Run(frame + 507*ms)
				}
				assert.Equal(t, tally{fired: 20, turned: 20}, r.client)
				assert.Equal(t, r.client, r.server)
				assert.Equal(t, r.clientTicks, r.serverTicks)
			})
		}
	}
}

func TestEventsCountOnceAndInOrderThroughLoss(t *testing.T) {
	for name, disrupt := range map[string]func(*eventRig){
		"an outage of 300 ms": func(r *eventRig) { r.player.Conn.Outage(300 * ms) },
		"an outage of 950 ms": func(r *eventRig) { r.player.Conn.Outage(950 * ms) },
		"a server's stall":    func(r *eventRig) { r.StallServer(1500 * ms) },
		"a longer route":      func(r *eventRig) { r.player.Conn.SetConditions(netsim.Conditions{RTT: 1500 * ms}) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newEventRig(t, usual)
			r.mash(time.Second)
			disrupt(r)
			r.mash(3 * time.Second)
			r.Run(4 * time.Second)
			require.Greater(t, r.client.fired, 50)
			assert.Equal(t, r.client, r.server)
			assert.Zero(t, r.dropped())
		})
	}
}

func TestEventsCountOnceOnABadNetworkAndASlowMachine(t *testing.T) {
	for name, c := range map[string]netsim.Conditions{
		"heavy loss": {RTT: 200 * ms, Jitter: 60 * ms, Loss: 0.3, Burst: 3, Duplicate: 0.1, Reorder: 0.1},
		"satellite":  netsim.Satellite(),
		"train":      netsim.Train(),
	} {
		t.Run(name, func(t *testing.T) {
			r, random := newEventRig(t, c), rand.New(rand.NewPCG(1, 1))
			for range 100 {
				r.mash(200 * ms)
				frame := time.Duration(random.IntN(300)) * ms
				r.player.Stall(frame)
				r.Run(frame + 100*ms)
			}
			r.Run(3 * time.Second)
			slices.Sort(r.server.weapons) // a loss may swap the two on either side of skipped ticks
			assert.Equal(t, r.client, r.server)
		})
	}
}

func TestPressesTooLargeForADatagramCountOnce(t *testing.T) {
	r, random := newEventRig(t, netsim.Conditions{RTT: 100 * ms, Loss: 0.05}), rand.New(rand.NewPCG(1, 1))
	for i := range 30 {
		var text strings.Builder
		for range []int{600, 700, 3000}[i%3] {
			text.WriteByte(byte('!' + random.IntN(90)))
		}
		r.give(Events{Say: text.String()})
		r.Run([]time.Duration{20 * ms, 20 * ms, 500 * ms}[i%3])
	}
	r.Run(2 * time.Second)
	require.Len(t, r.client.said, 30)
	assert.ElementsMatch(t, r.client.said, r.server.said)
}

func TestEventsThatAreTooOldAreDroppedAndCounted(t *testing.T) {
	for name, disrupt := range map[string]func(*eventRig){
		"never delivered": func(r *eventRig) { r.player.Conn.Outage(3 * time.Second) },
		"delivered late":  func(r *eventRig) { r.player.Conn.SetConditions(netsim.Conditions{RTT: 2 * time.Second, Asymmetry: 1}) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newEventRig(t, usual)
			disrupt(r)
			for range 3 {
				r.give(Events{Fire: true})
				r.Run(100 * ms)
			}
			r.Run(8 * time.Second)
			assert.Equal(t, 3, r.client.fired)
			assert.Zero(t, r.server.fired)
			assert.EqualValues(t, 3, max(r.player.Stats().DroppedInputs, r.player.peer.Stats().DroppedInputs))
		})
	}
}

func TestAButtonPressedAtEveryTickDelaysNoOtherField(t *testing.T) {
	r := newEventRig(t, usual)
	r.player.Input = func() { r.events.Get(r.player.me).Fire = true }
	r.player.Conn.Outage(500 * ms)
	r.Run(2 * time.Second)

	pressedAt := r.Elapsed()
	r.events.Get(r.player.me).Weapon = 1
	r.Until(func() bool { return len(r.server.weapons) > 0 })
	assert.Less(t, r.Elapsed()-pressedAt, 200*ms)

	r.player.Input = nil
	r.Run(2 * time.Second)
	assert.Equal(t, r.client, r.server)
}

func TestEventsThatWereTooOldAtAChangeOfLevelAreCounted(t *testing.T) {
	r := newEventRig(t, usual)
	r.player.Conn.Filter(func(toServer bool, _ []byte) bool { return !toServer })
	r.give(Events{Fire: true})
	r.Run(1500 * ms)
	r.Server.ChangeLevel("next")
	r.Run(time.Second)
	r.player.Conn.Filter(nil)
	r.Run(3 * time.Second)
	assert.EqualValues(t, 1, r.dropped())
}
