package record_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"
	"go.uber.org/goleak"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/replication/record/format"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("runtime.handleEvent")) // js/wasm's own
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is heavy")
	}
}

// replaysAs plays to the end, and compares the client with the server's digest at every recorded tick, except some.
func (v *viewer) replaysAs(truth history, except ...int64) {
	v.t.Helper()
	v.Client().SetDisabled(replication.Interpolation) // which would keep entities from coming and going at once
	replayed := history{}
	addDigest := func() {
		if _, again := replayed[v.Tick()]; !again && truth[v.Tick()] != 0 {
			replayed[v.Tick()] = plantest.Digest(v.Client())
		}
	}
	require.NoError(v.t, v.SeekTo(0))
	addDigest()
	v.play(toTheEnd, addDigest)
	for _, tick := range except {
		replayed[tick] = truth[tick]
	}
	require.NotEmpty(v.t, truth)
	for tick, want := range truth {
		require.Equal(v.t, want, replayed[tick], "tick %d", tick)
	}
}

// levelGap is the snapshot that a client goes without after the change of level, as it does live.
const levelGap = levelTick + 2

func TestPlayShowsWhatTheServerHeld(t *testing.T) {
	file, truth := recordParade(t)
	watch(t, parade, file).replaysAs(truth, levelGap)
}

func TestSeekingReachesEveryFrameInAnyOrder(t *testing.T) {
	skipIfShort(t)
	file, truth := recordParade(t)
	v := watch(t, parade, file)
	for tick, want := range truth {
		require.NoError(t, v.SeekTo(tick+2))
		require.Equal(t, tick, v.Tick())
		require.Equal(t, want, plantest.Digest(v.Client()), "tick %d", tick)
	}
	require.NoError(t, v.SeekTo(math.MaxInt64))
	assert.Equal(t, int64(660), v.Tick())
	assert.Equal(t, "square", v.Client().Level())
	require.NoError(t, v.SeekTo(math.MinInt64))
	assert.Empty(t, v.Client().Level())
	v.replaysAs(truth, levelGap)
}

func TestCallbacksAndMessagesComeAsInALiveGame(t *testing.T) {
	file, _ := recordParade(t)
	for _, speed := range []float64{0.5, 1, 64} {
		v := watch(t, parade, file)
		c, alive := v.Client(), 0
		var toAll, toEntity []int64
		var levels []string
		c.OnSpawn(func(*donburi.Entry) { alive++ })
		c.OnDespawn(func(replication.Departure) { alive-- })
		c.OnLevel(func(name string) { levels = append(levels, name) })
		cheers.On(c, func(_ *ecs.Tick, m ecs.Received[Cheer]) {
			if m.Entry != nil {
				toEntity = append(toEntity, m.Value.Tick)
			} else if assert.Equal(t, first(t, c.World(), marcher).Entity(), m.Value.For) {
				toAll = append(toAll, m.Value.Tick)
			}
		})
		v.SetSpeed(speed)
		v.play(toTheEnd, nil)
		assert.Equal(t, []int64{103, 203, 303, 403, 503, 603}, toAll[len(toAll)-6:], "at speed %v", speed)
		assert.Equal(t, []int64{50, 140, 230, 320, 500, 590}, toEntity)
		assert.Equal(t, []string{"square"}, levels)

		require.NoError(t, v.SeekTo(510))
		toAll = nil
		v.play(toTheEnd, nil)
		assert.Equal(t, []int64{603}, toAll)
		assert.Equal(t, 2, alive, "the marcher and confetti")
	}
}

func TestMotionIsSmoothButForATeleport(t *testing.T) {
	file, _ := recordParade(t)
	v := watch(t, parade, file)
	require.NoError(t, v.SeekTo(teleportTick-90))
	v.play(30, nil)
	e, teleports := first(t, v.Client().World(), marcher), 0
	x := place.Get(e).Pos.X
	v.play(120, func() {
		step := place.Get(e).Pos.X - x
		x += step
		switch {
		case step > 99:
			teleports++
		case math.Abs(v.Client().ShownTick()-teleportTick) > 3:
			assert.InDelta(t, 0.05, step, 0.02)
		default:
			assert.Less(t, step, float32(0.1))
		}
	})
	assert.Equal(t, 1, teleports)
}

func TestPauseAndSpeed(t *testing.T) {
	file, _ := recordParade(t)
	v := watch(t, parade, file)
	require.NoError(t, v.SeekTo(30))
	v.play(10, nil)
	e := first(t, v.Client().World(), marcher)
	tick, where := v.Tick(), place.GetValue(e)
	v.SetSpeed(0)
	v.now = v.now.Add(time.Hour)
	v.play(100, nil)
	assert.Equal(t, tick, v.Tick())
	assert.Equal(t, where, place.GetValue(e))

	v.SetSpeed(4)
	v.play(60, nil)
	assert.InDelta(t, tick+240, v.Tick(), 1)
	assert.InDelta(t, v.Tick(), v.Client().ShownTick(), 8, "the client counts the recording's ticks")
	v.SetSpeed(math.Inf(1))
	v.SetSpeed(math.NaN())
	assert.InDelta(t, 64, v.Speed(), 0)
}

func TestTheViewerOwnsNothingAndLearnsNoSecrets(t *testing.T) {
	file, _ := recordParade(t)
	v := watch(t, parade, file)
	require.NoError(t, v.SeekTo(100))
	e := first(t, v.Client().World(), marcher)
	assert.Equal(t, ecs.PeerID(1), ecs.Owner(e))
	assert.False(t, ecs.IsMine(e))
	for _, c := range open(t, file).Components {
		assert.NotEqual(t, "Plan", c.Name)
		assert.NotContains(t, c.Fields, format.Field{Name: "Purse", Type: format.Int})
	}
}

func TestALargeWorldLateInAGameIsWholeAfterASeek(t *testing.T) {
	skipIfShort(t)
	m := netsim.NewMatch(t, parade, nil)
	m.Run(40 * time.Second)
	for i := range 5000 {
		place.Get(m.Server.Spawn(nil, place)).Pos.X = float32(i) / 10
	}
	file, truth := recordMatch(t, m, func() { m.Run(time.Second / 10) })
	v := watch(t, parade, file)
	require.NoError(t, v.frame())
	assert.Equal(t, truth[v.Tick()], plantest.Digest(v.Client()))
}

func TestAnEntityOfAReliableKindIsSeenHoweverShortItsLife(t *testing.T) {
	game := ecs.NewGame("sparks", ecs.SendRate(10))
	spark := ecs.Kind(game, "spark", ecs.Reliable())
	game.AddServerSystem(func(t *ecs.Tick) {
		if t.Number()%30 == 15 {
			t.Despawn(t.Spawn(spark))
		}
	})
	m := netsim.NewMatch(t, game, nil)
	file, _ := recordMatch(t, m, func() { m.Run(5 * time.Second) })
	v, seen := watch(t, game, file), 0
	v.Client().OnSpawn(func(*donburi.Entry) { seen++ })
	v.play(toTheEnd, nil)
	assert.Equal(t, 10, seen)
}

func TestAnotherGamesRecordingIsRefused(t *testing.T) {
	file, _ := recordParade(t)
	_, err := record.NewPlayback(ecs.NewGame("chess"), ecs.NewWorld(), open(t, file), nil)
	assert.EqualError(t, err, `the recording is of game "parade", not of "chess"`)
}
