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

// diary is what one side has seen a foe do.
type diary struct {
	attacks []time.Duration // when each began
	state   State
	since   time.Duration // in that state
	at      vec
	stirred time.Duration // when it last attacked, or had walked a quarter of a metre
	closeBy time.Duration // when it was last within two metres of the server's
}

type diaries map[ecs.NetID]*diary

func (ds diaries) note(now time.Duration, id ecs.NetID, e *donburi.Entry) *diary {
	d, m, at := ds[id], mind.Get(e), spot.Get(e).Pos
	if d == nil {
		d = &diary{state: m.State, since: now, stirred: now, closeBy: now}
		ds[id] = d
	}
	if m.State != d.state {
		if d.state, d.since = m.State, now; m.State == windingUp {
			d.attacks = append(d.attacks, now)
		}
	}
	if m.State != stalking || distance(at, d.at) > 0.25 {
		d.at, d.stirred = at, now
	}
	return d
}

// unmatched counts the attacks of which the other side began none within half a second, and all of them.
func (ds diaries) unmatched(other diaries) (alone, all int) {
	for id, d := range ds {
		for _, at := range d.attacks {
			near := func(theirs time.Duration) bool { return (theirs - at).Abs() <= time.Second/2 }
			if all++; other[id] == nil || !slices.ContainsFunc(other[id].attacks, near) {
				alone++
			}
		}
	}
	return alone, all
}

func TestNoFoeStaysStuckWhereTheSidesDisagreed(t *testing.T) {
	p := fullParty(t, 1)
	server, screens := diaries{}, []diaries{{}, {}, {}, {}}
	var idle, astray time.Duration
	p.watch(lasting(time.Minute), func() {
		now := p.Elapsed()
		for id, original := range foesOf(p.Server.World()) {
			truth := server.note(now, id, original)
			for i, player := range p.Players {
				e, ok := player.Entry(id)
				if !ok || !mind.Get(e).alive() {
					continue
				}
				d, breed := screens[i].note(now, id, e), breeds[mind.Get(e).Breed]
				if distance(spot.Get(e).Pos, spot.Get(original).Pos) < 2 {
					d.closeBy = now
				}
				idle, astray = max(idle, truth.stirred-d.stirred), max(astray, now-d.closeBy)
				if d.state != stalking && (now-d.since).Seconds() > float64(max(breed.windUp, breed.recovery))+0.1 {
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
		idle.Round(10*time.Millisecond), astray.Round(10*time.Millisecond))
	assert.Less(t, idle, 2*time.Second, "a foe may stand while the server's recovers from an attack of its own, but no longer")
	assert.Less(t, astray, time.Second)
}

func TestFoesAreShownWalkingAtTheirOwnSpeed(t *testing.T) {
	p := newParty(t, 1)
	player := p.Join(nil)
	p.Run(time.Second)
	was, frames, atPace := foesAt(player.World()), 0, 0
	player.Draw = func() {
		for id, e := range foesOf(player.World()) {
			share := distance(was[id], spot.Get(e).Pos) * 60 / breeds[mind.Get(e).Breed].speed
			require.Less(t, share, float32(1.01))
			if frames++; share > 0.99 {
				atPace++
			}
		}
		was = foesAt(player.World())
	}
	p.Run(3 * time.Second) // none has come within reach yet
	t.Logf("%d of %d steps were at the foe's own speed", atPace, frames)
	assert.Greater(t, atPace, frames*9/10)
}

func foesAt(w donburi.World) map[ecs.NetID]vec {
	places := map[ecs.NetID]vec{}
	for id, e := range foesOf(w) {
		places[id] = spot.Get(e).Pos
	}
	return places
}

func TestAfterATwoSecondOutageFoesCatchUpOrTeleport(t *testing.T) {
	p := newParty(t, 1)
	player := p.Join(nil)
	p.Run(time.Second)
	player.Conn.Outage(2 * time.Second)
	p.Run(2 * time.Second)

	was, longest := foesAt(player.World()), map[ecs.NetID]float32{}
	player.Draw = func() {
		for id, at := range foesAt(player.World()) {
			longest[id], was[id] = max(longest[id], distance(was[id], at)), at
		}
	}
	p.Run(1500 * time.Millisecond)

	require.Len(t, longest, firstHorde)
	for id, original := range foesOf(p.Server.World()) {
		breed := mind.Get(original).Breed
		switch step := breeds[breed].speed / 60; breed {
		case imp: // it was 6 m behind
			assert.Greater(t, longest[id], float32(teleportGap))
		case brute: // it was 3 m behind
			assert.Greater(t, longest[id], 2*step)
			assert.Less(t, longest[id], 6*step)
		}
		assert.Less(t, distance(was[id], spot.Get(original).Pos), 0.8*breeds[breed].speed)
	}
}
