package coop

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// enemyLog is what the server or one client has seen an enemy do.
type enemyLog struct {
	attacks      []time.Duration // when each began
	state        State
	since        time.Duration // in that state
	at           vec
	activeAt     time.Duration // when it last attacked, or had walked a quarter of a metre
	nearServerAt time.Duration // when it was last within two metres of the server's
}

// enemyLogs holds one side's log of each enemy.
type enemyLogs map[ecs.NetID]*enemyLog

func (ds enemyLogs) observe(now time.Duration, id ecs.NetID, e *donburi.Entry) *enemyLog {
	d, m, at := ds[id], mind.Get(e), spot.Get(e).Pos
	if d == nil {
		d = &enemyLog{state: m.State, since: now, activeAt: now, nearServerAt: now}
		ds[id] = d
	}
	if m.State != d.state {
		d.state, d.since = m.State, now
		if m.State == windingUp {
			d.attacks = append(d.attacks, now)
		}
	}
	if m.State != chasing || distance(at, d.at) > 0.25 {
		d.at, d.activeAt = at, now
	}
	return d
}

// unmatched returns how many attacks the other side did not begin within half a second, and how many there were in all.
func (ds enemyLogs) unmatched(other enemyLogs) (alone, all int) {
	for id, d := range ds {
		for _, at := range d.attacks {
			near := func(theirs time.Duration) bool { return (theirs - at).Abs() <= time.Second/2 }
			all++
			if other[id] == nil || !slices.ContainsFunc(other[id].attacks, near) {
				alone++
			}
		}
	}
	return alone, all
}

func TestNoFoeStaysStuckWhereTheSidesDisagreed(t *testing.T) {
	p := newBotMatch(t, 1)
	server, screens := enemyLogs{}, []enemyLogs{{}, {}, {}, {}}
	var idle, apart time.Duration
	p.watch(testDuration(time.Minute), func() {
		now := p.Elapsed()
		for id, original := range enemiesIn(p.Server.World()) {
			truth := server.observe(now, id, original)
			for i, player := range p.Players {
				e, ok := player.Entry(id)
				if !ok || !mind.Get(e).alive() {
					continue
				}
				d, breed := screens[i].observe(now, id, e), breeds[mind.Get(e).Breed]
				if distance(spot.Get(e).Pos, spot.Get(original).Pos) < 2 {
					d.nearServerAt = now
				}
				idle, apart = max(idle, truth.activeAt-d.activeAt), max(apart, now-d.nearServerAt)
				if d.state != chasing && (now-d.since).Seconds() > float64(max(breed.windUp, breed.recovery))+0.1 {
					t.Fatalf("foe %d never left state %d on the screen of player %d", id, d.state, player.ID())
				}
			}
		}
	})

	for i, screen := range screens {
		serverAlone, serverAll := server.unmatched(screen)
		screenAlone, screenAll := screen.unmatched(server)
		assert.Positive(t, serverAlone+screenAlone, "without a disagreement the test shows nothing")
		t.Logf("%s: %d of %d attacks on the screen and %d of %d on the server were one side's alone: %.0f%%",
			[]string{"host", "guest"}[min(i, 1)], screenAlone, screenAll, serverAlone, serverAll,
			100*float64(serverAlone+screenAlone)/float64(serverAll+screenAll))
	}
	t.Logf("at the longest, a foe stood idle for %v while the server's did not, and was 2 m from it for %v",
		idle.Round(10*time.Millisecond), apart.Round(10*time.Millisecond))
	assert.Less(t, idle, 2*time.Second, "a foe may stand while the server's recovers from an attack of its own, but no longer")
	assert.Less(t, apart, time.Second)
}

func TestFoesAreShownWalkingAtTheirOwnSpeed(t *testing.T) {
	p := newMatch(t, 1)
	player := p.Join(nil)
	p.Run(time.Second)
	was, frames, atPace := enemyPositions(player.World()), 0, 0
	player.Draw = func() {
		for id, e := range enemiesIn(player.World()) {
			share := distance(was[id], spot.Get(e).Pos) * 60 / breeds[mind.Get(e).Breed].speed
			require.Less(t, share, float32(1.01))
			frames++
			if share > 0.99 {
				atPace++
			}
		}
		was = enemyPositions(player.World())
	}
	p.Run(3 * time.Second) // none has come within reach yet
	t.Logf("%d of %d steps were at the foe's own speed", atPace, frames)
	assert.Greater(t, atPace, frames*9/10)
}

func enemyPositions(w donburi.World) map[ecs.NetID]vec {
	places := map[ecs.NetID]vec{}
	for id, e := range enemiesIn(w) {
		places[id] = spot.Get(e).Pos
	}
	return places
}

func TestAfterATwoSecondOutageFoesCatchUpOrTeleport(t *testing.T) {
	p := newMatch(t, 1)
	player := p.Join(nil)
	p.Run(time.Second)
	player.Conn.Outage(2 * time.Second)
	p.Run(2 * time.Second)

	was, longest := enemyPositions(player.World()), map[ecs.NetID]float32{}
	player.Draw = func() {
		for id, at := range enemyPositions(player.World()) {
			longest[id], was[id] = max(longest[id], distance(was[id], at)), at
		}
	}
	p.Run(1500 * time.Millisecond)

	require.Len(t, longest, firstWaveSize)
	for id, original := range enemiesIn(p.Server.World()) {
		breed := mind.Get(original).Breed
		switch step := breeds[breed].speed / 60; breed {
		case imp: // it was 6 m behind
			assert.Greater(t, longest[id], float32(teleportDistance))
		case brute: // it was 3 m behind
			assert.Greater(t, longest[id], 2*step)
			assert.Less(t, longest[id], 6*step)
		}
		assert.Less(t, distance(was[id], spot.Get(original).Pos), 0.8*breeds[breed].speed)
	}
}
