package arena

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

const moment = 50 * time.Millisecond // far less than a round trip

var right = Keys{Move: kit.V(1, 0)}

func TestAPlayerMovesAtOnceAndStopsAtAWall(t *testing.T) {
	m := newMatch(t, slow)
	runner, watcher := m.joinAt("runner", kit.V(18, 6)), m.joinAt("watcher", kit.V(0, 12))
	before := runner.Stats().Corrections

	m.hold(runner, right, moment)
	assert.Greater(t, body.Get(runner.onClient).Pos.X, float32(18))
	assert.Equal(t, float32(18), body.Get(runner.onServer).Pos.X)

	m.hold(runner, right, 500*time.Millisecond)
	assert.Positive(t, gait.Get(watcher.sees(runner)).Stride)
	assert.Zero(t, gait.Get(runner.onServer).Stride, "the walk is each client's own")
	m.hold(runner, right, time.Second)
	assert.InDelta(t, halfWidth-playerRadius, body.Get(watcher.sees(runner)).Pos.X, 0.02)
	assert.Equal(t, before, runner.Stats().Corrections)
}

func TestTheRifleHitsWhatThePlayerSees(t *testing.T) {
	for off, damage := range map[replication.Technique]int32{0: 2 * rifleDamage, replication.LagCompensation: 0} {
		m := newMatch(t, slow)
		shooter, target := m.joinAt("shooter", kit.V(17, 0)), m.joinAt("target", kit.V(21, -6))
		shooter.SetDisabled(off)
		shooter.Input = func() {
			aim.Get(shooter.onClient).Angle = body.Get(shooter.sees(target)).Pos.Sub(body.Get(shooter.onClient).Pos).Angle()
		}
		keys.Get(target.onClient).Move = kit.V(0, 1)
		m.Run(700 * time.Millisecond)
		m.hold(shooter, Keys{Rifle: true}, 300*time.Millisecond)
		m.Run(300 * time.Millisecond)
		assert.Equal(t, fullHealth-damage, health.Get(target.onServer).Current, "with %v off", off)
	}
}

func TestCoverStopsShots(t *testing.T) {
	for name, y := range map[string]float32{"wall": 7.5, "crate": 2.2} {
		m := newMatch(t, slow)
		shooter, target := m.joinAt("shooter", kit.V(7.5, y)), m.joinAt("target", kit.V(13, y))
		m.hold(shooter, Keys{Rifle: true}, time.Second)
		assert.Positive(t, target.shown[shot], name)
		assert.EqualValues(t, fullHealth, health.Get(target.onServer).Current, name)
	}
}

func TestAShieldStopsHarmUntilItEnds(t *testing.T) {
	m := newMatch(t, slow)
	shooter, target := m.joinAt("shooter", kit.V(-6, 12)), m.joinAt("target", kit.V(6, 12))
	fate.Get(target.onServer).SafeUntil = m.Server.Tick() + tickRate
	m.hold(shooter, Keys{Rifle: true}, 950*time.Millisecond)
	assert.EqualValues(t, fullHealth, health.Get(target.onServer).Current)
	m.hold(shooter, Keys{Rifle: true}, 500*time.Millisecond)
	assert.Less(t, health.Get(target.onServer).Current, int32(fullHealth))
}

func TestAKillIsScoredReportedAndUndone(t *testing.T) {
	m := newMatch(t, lossy)
	shooter, victim := m.joinAt("shooter", kit.V(-6, 12)), m.joinAt("victim", kit.V(6, 12))
	var feed []Kill
	kills.On(victim.Client, func(_ *ecs.Tick, k ecs.Received[Kill]) { feed = append(feed, k.Value) })

	m.hold(shooter, Keys{Rifle: true}, 1900*time.Millisecond)
	require.True(t, body.Get(victim.onServer).Dead)
	m.Run(3 * time.Second)

	assert.Equal(t, Record{Name: "shooter", Kills: 1}, record.GetValue(victim.sees(shooter)))
	assert.Equal(t, Record{Name: "victim", Deaths: 1}, record.GetValue(shooter.sees(victim)))
	assert.Equal(t, []Kill{{mention(shooter.onServer), mention(victim.onServer), shot}}, feed)
	assert.Contains(t, spawnPoints, body.Get(victim.onServer).Pos)
	assert.EqualValues(t, fullHealth, health.Get(victim.onClient).Current)
	assert.Equal(t, map[Sort]int{shot: 10, wounded: 5, died: 1}, shooter.shown)
	assert.Equal(t, shooter.shown, victim.shown)
}

func TestShotsBetweenTwoSnapshotsAreEachShown(t *testing.T) {
	m := newMatch(t, slow)
	shooter, watcher := m.joinAt("shooter", kit.V(0, 12)), m.joinAt("watcher", kit.V(0, -12))
	watcher.Conn.Outage(time.Second)
	m.hold(shooter, Keys{Rifle: true}, 500*time.Millisecond)
	m.Run(3 * time.Second)
	assert.Equal(t, 3, watcher.shown[shot])
}

func TestARocketLeavesAtOnceAndExplodesOnce(t *testing.T) {
	m := newMatch(t, slow)
	shooter, target := m.joinAt("shooter", kit.V(-6, 12)), m.joinAt("target", kit.V(6, 12))
	m.hold(shooter, Keys{Rocket: true}, moment)
	assert.Equal(t, 1, count(shooter.World(), flight))
	assert.Zero(t, count(m.Server.World(), flight))

	shooter.Draw = func() { assert.LessOrEqual(t, count(shooter.World(), flight), 1) }
	m.Run(2 * time.Second)
	assert.Equal(t, map[Sort]int{launched: 1, exploded: 1, wounded: 1}, shooter.shown)
	assert.Equal(t, shooter.shown, target.shown)
	assert.Less(t, health.Get(target.onServer).Current, int32(fullHealth/4))
	assert.Greater(t, body.Get(target.onServer).Pos.X, float32(8), "the blast throws its victim")
	assert.Equal(t, startingRockets-1, guns.Get(shooter.onClient).Rockets)
	assert.Zero(t, count(shooter.World(), flight))
}

func TestACrateMovesWithItsPusherUpToAWall(t *testing.T) {
	m := newMatch(t, slow)
	pusher := m.joinAt("pusher", kit.V(4.6, 9))
	furthest := func(f *testPlayer) (x float32) {
		for e := range ecs.All(f.World(), crate) {
			if c := crate.Get(e); c.Home == kit.V(6, 9) {
				x = c.Pos.X
			}
		}
		return x
	}
	watcher := m.joinAt("watcher", kit.V(0, -12))
	m.hold(pusher, right, 3*moment)
	assert.Greater(t, furthest(pusher), float32(6))
	assert.Equal(t, float32(6), furthest(watcher))

	m.hold(pusher, right, 3*time.Second)
	assert.InDelta(t, 9-crateHalfSize, furthest(watcher), 0.1)
	assert.InDelta(t, 9-2*crateHalfSize-playerRadius, body.Get(pusher.onClient).Pos.X, 0.1)
}

func TestTheDoorGuardsRockets(t *testing.T) {
	m := newMatch(t, slow)
	thief := m.joinAt("thief", kit.V(-7, 0))
	m.hold(thief, right, time.Second)
	assert.Less(t, body.Get(thief.onServer).Pos.X, float32(-5))

	before := thief.Stats().Corrections
	m.hold(thief, Keys{Use: true, Move: right.Move}, 600*time.Millisecond)
	assert.Equal(t, 1, thief.shown[opened])
	assert.Equal(t, before, thief.Stats().Corrections)
	m.hold(thief, right, 2*time.Second)
	assert.Equal(t, maxRockets, guns.Get(thief.onClient).Rockets)
	assert.InDelta(t, 4.25-playerRadius, body.Get(thief.onServer).Pos.X, 0.01, "the far door is shut")
}

func TestHealthIsTakenOnlyWhenNeededAndComesBack(t *testing.T) {
	m := newMatch(t, slow)
	patient := m.joinAt("patient", kit.V(18.5, 0))
	assert.Zero(t, patient.shown[healed])
	health.Get(patient.onServer).Current = 10
	m.Run(time.Second)
	assert.EqualValues(t, 60, health.Get(patient.onClient).Current)
	m.Run(pickupRespawnDelay * time.Second / tickRate)
	assert.EqualValues(t, fullHealth, health.Get(patient.onClient).Current)
}
