package systems_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// farPlace is a predicted position without tags.
type farPlace[F float32 | float64] struct{ X, Y F }

// farRig is a rig whose player also has a farPlace, which runs along X.
type farRig[F float32 | float64] struct {
	*rig
	place  *donburi.ComponentType[farPlace[F]]
	player *player
}

func newFarRig[F float32 | float64](t *testing.T, opts ...ecs.Option) *farRig[F] {
	r := &farRig[F]{rig: newRig(t)}
	r.place = ecs.Component[farPlace[F]](r.Game, append(opts, ecs.Name("Place"), ecs.Predicted)...)
	r.each(r.place, func(t *ecs.Tick, e *donburi.Entry) {
		r.place.Get(e).X += F(speed * r.keys.Get(e).Move * t.Seconds())
	})
	return r
}

// startAt begins the match with the player at a place, and holding Move.
func (r *farRig[F]) startAt(place farPlace[F], move float32) {
	r.player = r.start(netsim.Conditions{RTT: 100 * ms}, r.place)
	r.place.SetValue(r.player.onServer, place)
	r.player.keys().Move = move
	r.Run(time.Second)
}

func (r *farRig[F]) onServer() *farPlace[F] { return r.place.Get(r.player.onServer) }

func TestTheOwnerEndsOnAShovedFloatAtAnyMagnitude(t *testing.T) {
	for _, at := range []float64{1, 40_000, -40_000, 4e6} {
		t.Run(fmt.Sprint("float32 at ", at), func(t *testing.T) { checkShoves(t, float32(at), math.Nextafter32) })
	}
	for _, at := range []float64{1, 40_000, -4e9, 1e15} {
		t.Run(fmt.Sprint("float64 at ", at), func(t *testing.T) { checkShoves(t, at, math.Nextafter) })
	}
	t.Run("within a declared tolerance", func(t *testing.T) { checkShoves(t, 40_000, math.Nextafter, systems.Tolerance(1)) })
}

// checkShoves shoves Y by 0.5 and by the least that its type allows, while the player stands and while it runs along X.
func checkShoves[F float32 | float64](t *testing.T, at F, next func(from, towards F) F, opts ...ecs.Option) {
	for _, move := range []float32{0, 1} {
		r := newFarRig[F](t, opts...)
		r.startAt(farPlace[F]{Y: at}, move)
		r.onServer().Y += 0.5
		r.Run(1500 * ms)
		assert.Equal(t, r.onServer().Y, r.place.Get(r.player.me).Y, "a shove, with Move at %v", move)

		corrections := r.player.Stats().Corrections
		r.onServer().Y = next(r.onServer().Y, 0)
		r.Run(1500 * ms)
		assert.Equal(t, r.onServer().Y, r.place.Get(r.player.me).Y, "a rounding difference, with Move at %v", move)
		assert.Equal(t, corrections, r.player.Stats().Corrections, "which needs no correction")
	}
}

func TestAShoveAlongTheWayIsCorrectedFarFromTheOrigin(t *testing.T) {
	t.Run("float32", func(t *testing.T) { checkShoveAlongTheWay[float32](t, 40_000) })
	t.Run("float64", func(t *testing.T) { checkShoveAlongTheWay[float64](t, 4e9) })
}

func checkShoveAlongTheWay[F float32 | float64](t *testing.T, at F) {
	r, predicted := newFarRig[F](t), map[int64]F{}
	var serverTick int64
	r.each(r.place, func(t *ecs.Tick, e *donburi.Entry) {
		if t.IsServer() {
			serverTick = t.Number()
		} else {
			predicted[t.Number()] = r.place.Get(e).X
		}
	})
	r.startAt(farPlace[F]{X: at}, 1)
	r.onServer().X += 0.5
	r.Run(time.Second)
	assert.Equal(t, r.onServer().X, predicted[serverTick])
}

func TestRoundingDifferencesNeedNoCorrection(t *testing.T) {
	for _, at := range []float64{0, 500, 40_000, 400_000} {
		t.Run(fmt.Sprint("float32 at ", at), func(t *testing.T) { checkRounding(t, float32(at), math.Nextafter32) })
		t.Run(fmt.Sprint("float64 at ", at), func(t *testing.T) { checkRounding(t, at*at, math.Nextafter) })
	}
}

// checkRounding has the server round the other way once a second, while the player runs.
func checkRounding[F float32 | float64](t *testing.T, at F, next func(from, towards F) F) {
	r := newFarRig[F](t)
	r.startAt(farPlace[F]{X: at}, 1)
	corrections := r.player.Stats().Corrections
	for range 5 {
		r.onServer().X = next(r.onServer().X, 0)
		r.Run(time.Second)
	}
	r.player.keys().Move = 0
	r.Run(2 * time.Second)
	assert.Equal(t, corrections, r.player.Stats().Corrections)
	assert.Equal(t, r.onServer().X, r.place.Get(r.player.me).X)
}
