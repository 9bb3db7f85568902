package replication_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

const (
	armyPlayers            = 8
	armyMap                = 200 // its width and height
	armyRadius, armyMargin = 40, 4
)

type unitPlace struct {
	X, Y float32 `net:"min=0,max=200,step=1/64"`
}

// armies is a match in which each player owns many walking units, and sees what is near any of them.
type armies struct {
	*steppedMatch
	place  *donburi.ComponentType[unitPlace]
	units  []unit
	halted bool
	// fighting says that in each tick one unit is replaced by a new one, so that its player's viewpoints are never the same for long.
	fighting bool
}

type unit struct {
	entry  *donburi.Entry
	vx, vy float32
}

// newArmies starts each player's units within a square of some width.
func newArmies(t testing.TB, unitsEach int, width float32) *armies {
	g := ecs.NewGame("armies")
	a := &armies{place: ecs.Component[unitPlace](g, systems.Nearby("", armyRadius, armyMargin))}
	g.AddServerSystem(a.walk)
	a.steppedMatch = newSteppedMatch(t, g)
	random := rand.New(rand.NewPCG(1, 0))
	for _, peer := range a.join(armyPlayers) {
		left, top := random.Float32()*(armyMap-width), random.Float32()*(armyMap-width)
		for range unitsEach {
			const speed = 3
			sin, cos := math.Sincos(2 * math.Pi * random.Float64())
			u := unit{a.server.Spawn(peer, a.place), speed * float32(cos), speed * float32(sin)}
			a.place.SetValue(u.entry, unitPlace{left + width*random.Float32(), top + width*random.Float32()})
			a.units = append(a.units, u)
		}
	}
	return a
}

func (a *armies) walk(t *ecs.Tick) {
	for i := 0; i < len(a.units) && !a.halted; i++ {
		u := &a.units[i]
		at := a.place.Get(u.entry)
		bounce(&at.X, &u.vx, t.Seconds())
		bounce(&at.Y, &u.vy, t.Seconds())
	}
	if a.fighting && !a.halted {
		const stride = 769 // a prime, which visits every player's units in turn
		a.replace(&a.units[int(t.Number())*stride%len(a.units)])
	}
}

func (a *armies) replace(u *unit) {
	owner, _ := a.server.Peer(ecs.Owner(u.entry))
	at := a.place.GetValue(u.entry)
	u.entry.Remove()
	u.entry = a.server.Spawn(owner, a.place)
	a.place.SetValue(u.entry, at)
}

func bounce(coordinate, velocity *float32, seconds float32) {
	if next := *coordinate + *velocity*seconds; next < 0 || next > armyMap {
		*velocity = -*velocity
	}
	*coordinate += *velocity * seconds
}

// distanceToArmy returns how far an entity is from a player's nearest unit.
func (a *armies) distanceToArmy(e *donburi.Entry, player ecs.PeerID) float64 {
	from, nearest := a.place.Get(e), math.Inf(1)
	for _, u := range a.units {
		if to := a.place.Get(u.entry); ecs.Owner(u.entry) == player {
			nearest = min(nearest, math.Hypot(float64(to.X-from.X), float64(to.Y-from.Y)))
		}
	}
	return nearest
}

func TestAPlayerSeesFromEachOfManyUnits(t *testing.T) {
	a := newArmies(t, 60, 30)
	for _, fighting := range []bool{false, true, false} {
		a.halted, a.fighting = false, fighting
		a.run(45)
		a.halted = true
		a.run(15)
		require.Len(t, a.clients, armyPlayers)
		seenOfOthers, hidden := 0, 0
		for _, client := range a.clients {
			for _, u := range a.units {
				_, seen := client.Entry(ecs.ID(u.entry))
				switch distance := a.distanceToArmy(u.entry, client.ID()); {
				case distance > armyRadius+armyMargin:
					require.False(t, seen, "a unit %v away", distance)
					hidden++
				case distance < armyRadius:
					require.True(t, seen, "a unit %v away", distance)
					if distance > 0 {
						seenOfOthers++
					}
				}
			}
		}
		assert.Positive(t, seenOfOthers)
		assert.Positive(t, hidden)
	}
}

// BenchmarkArmies reports the server's median time for a snapshot with 200 and with 1,000 units for each player.
// Five times the units should take at most ten times as long.
func BenchmarkArmies(b *testing.B) {
	b.Run("scattered", benchmarkArmies(armyMap, false))
	b.Run("gathered", benchmarkArmies(30, false))
	b.Run("fighting", benchmarkArmies(armyMap, true))
}

func benchmarkArmies(width float32, fighting bool) func(*testing.B) {
	return func(b *testing.B) {
		small, large := newArmies(b, 200, width), newArmies(b, 1000, width)
		small.fighting, large.fighting = fighting, fighting
		small.run(30)
		large.run(30)
		var smallTimes, largeTimes []time.Duration
		for b.Loop() {
			smallTimes = append(smallTimes, small.run(10)...)
			largeTimes = append(largeTimes, large.run(10)...)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(medianMillis(smallTimes), "200-units-ms")
		b.ReportMetric(medianMillis(largeTimes), "1000-units-ms")
		b.ReportMetric(medianMillis(largeTimes)/medianMillis(smallTimes), "ratio")
	}
}
