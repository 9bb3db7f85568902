package replication_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type sled struct {
	X, Speed float32 `net:"step=1/4"`
}

func (s *sled) glide(push int8, seconds float32) {
	s.Speed = s.Speed*0.97 + float32(push)*0.0731
	if push == 0 && s.Speed < 0.01 {
		s.Speed = 0
	}
	s.X += s.Speed * seconds
}

func TestMovementOffTheGridIsNeverCorrectedAndEqualsARunWithoutANetwork(t *testing.T) {
	const first, last = 200, 9000 // the ticks that push
	pushAt := func(tick int64) int8 {
		if tick < first || tick > last {
			return 0
		}
		return int8(1 + tick/100%3)
	}
	game := ecs.NewGame("sleds")
	body, keys := ecs.Component[sled](game, ecs.Predicted), ecs.Input[stateKeys](game)
	lastMove := map[bool]int64{} // on the server, and on the client
	game.AddClientSystem(func(t *ecs.Tick) {
		for e := range t.Each(keys) {
			keys.Get(e).Push = pushAt(t.Number())
		}
	})
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(body, keys) {
			body.Get(e).glide(keys.Get(e).Push, t.Seconds())
			if body.Get(e).Speed > 0 {
				lastMove[t.IsServer()] = t.Number()
			}
		}
	})
	s := newScenario(t, game, cleanNet)
	p := s.addPlayer()
	e := s.Server.Spawn(s.peer(p), body, keys)
	s.Run(10_000 * time.Second / 60)

	var alone sled
	var stopped int64
	for tick := range int64(10_000) {
		alone.glide(pushAt(tick), 1.0/60)
		if alone.Speed > 0 {
			stopped = tick
		}
	}
	assert.Zero(t, p.Stats().Corrections)
	assert.Equal(t, alone, body.GetValue(e))
	assert.Equal(t, alone, body.GetValue(s.copyOf(p, e)))
	assert.Equal(t, map[bool]int64{true: stopped, false: stopped}, lastMove)
}

func TestEachInputIsAppliedOnItsOwnTick(t *testing.T) {
	for _, rates := range [][3]int{{15, 0, 0}, {60, 0, 0}, {128, 0, 0}, {60, 20, 30}} {
		t.Run(fmt.Sprint(rates), func(t *testing.T) {
			game := ecs.NewGame("stamps", ecs.TickRate(rates[0]), ecs.SendRate(rates[1]), ecs.ClientSendRate(rates[2]))
			keys := ecs.Input[counter](game)
			var offsets []int64
			game.AddClientSystem(func(t *ecs.Tick) {
				for e := range t.Each(keys) {
					keys.Get(e).N = int32(t.Number())
				}
			})
			game.AddServerSystem(func(t *ecs.Tick) {
				for e := range t.Each(keys) {
					if n := keys.Get(e).N; n != 0 {
						offsets = append(offsets, t.Number()-int64(n))
					}
				}
			})
			s := newScenario(t, game, netsim.Conditions{})
			s.Server.Spawn(s.peer(s.addPlayer()), keys)
			s.Run(10 * time.Second)
			assert.Greater(t, len(offsets), 9*rates[0])
			assert.Equal(t, []int64{0}, slices.Compact(offsets))
		})
	}
}

func TestTicksSnapshotsAndInputsKeepTheirOwnRates(t *testing.T) {
	game := ecs.NewGame("rates", ecs.TickRate(60), ecs.SendRate(20), ecs.ClientSendRate(30))
	count, keys := ecs.Component[stamped](game, ecs.Latest), ecs.Input[counter](game)
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(count) {
			count.Get(e).Stamp++
		}
	})
	s := newScenario(t, game, cleanNet)
	p, changes := s.addPlayer(), int64(0)
	p.OnChange(count, func(*donburi.Entry) { changes++ })
	s.Server.Spawn(s.peer(p), count, keys)
	s.Run(5 * time.Second)

	tally := func() []int64 {
		return []int64{s.Server.Tick(), p.Tick(), changes, p.Stats().Received.Datagrams, p.Stats().Sent.Datagrams}
	}
	before := tally()
	s.Run(10 * time.Second)
	for i, want := range []int{600, 600, 200, 200, 300} {
		assert.InDelta(t, want, tally()[i]-before[i], 2, "count %d", i)
	}
}

func TestStatsMeasureTheNetwork(t *testing.T) {
	s := newScenario(t, stateGame, netsim.Conditions{RTT: 200 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.1})
	entities, p, payload := s.spawnMany(10), s.Join(nil), map[bool]int64{}
	p.Conn.Filter(func(toServer bool, datagram []byte) bool {
		payload[toServer] += int64(len(datagram))
		return true
	})
	s.keepMoving(entities, 30*time.Second)

	client, server := p.Stats(), s.peer(p).Stats()
	assert.InDelta(t, 0.215, client.RTT.Seconds(), 0.035, "the wait for each side's next Update is part of it")
	assert.InDelta(t, 0.02, client.Jitter.Seconds(), 0.01)
	assert.InDelta(t, 0.1, client.Loss, 0.04)
	assert.InDelta(t, 0.1, server.Loss, 0.04)
	assert.Equal(t, payload, map[bool]int64{true: client.Sent.Payload, false: server.Sent.Payload})
	assert.Equal(t, server.Sent.Payload+52*server.Sent.Datagrams, server.Sent.Bytes)
	assert.InEpsilon(t, 0.9*float64(server.Sent.Bytes), client.Received.Bytes, 0.05)
}

func TestAChangeDuringAStallLongerThanTheHistoryArrives(t *testing.T) {
	const rate = 240
	game := ecs.NewGame("fast", ecs.TickRate(rate), ecs.SendRate(rate))
	score := ecs.Component[stamped](game, ecs.Latest)
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
	require.NoError(t, err)
	var scattered *donburi.Entry
	for range 64 {
		scattered = srv.Spawn(nil, score)
	}
	together := srv.Spawn(nil, score) // its block is seen whole
	srv.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return e == scattered || e == together })
	now := time.Unix(0, 0)
	play := func() {
		for range rate {
			now = now.Add(time.Second / rate)
			require.NoError(t, srv.Update(now))
			require.NoError(t, client.Update(now))
		}
	}
	play()
	score.SetValue(scattered, stampOf(1))
	score.SetValue(together, stampOf(1))
	now = now.Add(300 * time.Millisecond)
	play()
	for _, e := range []*donburi.Entry{scattered, together} {
		seen, ok := client.Entry(ecs.ID(e))
		require.True(t, ok)
		require.Equal(t, stampOf(1), score.GetValue(seen))
	}
}

func TestAThrottleDoesNotTakeAFormerOwnerBack(t *testing.T) {
	game := ecs.NewGame("rare")
	gauge := ecs.Component[stamped](game, systems.Throttle(1))
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(gauge) {
			gauge.Get(e).Stamp++
		}
	})
	s := newScenario(t, game, cleanNet)
	p := s.addPlayer()
	e, newest := s.Server.Spawn(nil, gauge), int32(0)
	p.Draw = func() {
		if mine, ok := p.Entry(ecs.ID(e)); ok {
			require.GreaterOrEqual(t, gauge.Get(mine).Stamp, newest)
			newest = gauge.Get(mine).Stamp
		}
	}
	for _, owner := range []ecs.PeerID{p.ID(), ecs.Nobody, p.ID(), ecs.Nobody} {
		ecs.SetOwner(e, owner)
		s.Run(700 * time.Millisecond)
	}
	require.Positive(t, newest)
}
