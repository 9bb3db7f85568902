package main

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	donburiecs "github.com/yohamta/donburi/ecs"

	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/ebiten"
	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/inpututil"
	"github.com/oyako-net/oyako/replication/netsim"
)

const frameRate = 144

type keyboard = map[ebiten.Key]bool

// match is a host and a guest.
type match struct {
	t              *testing.T
	network        *netsim.Network
	hosting, guest *app
}

func newMatch(t *testing.T, loss float64) *match {
	m := &match{t: t, network: netsim.NewNetwork(1, netsim.Conditions{RTT: 150 * time.Millisecond, Loss: loss})}
	var err error
	m.hosting, err = host(m.network.Listener())
	require.NoError(t, err)
	m.guest, err = join(m.network.Dial())
	require.NoError(t, err)
	m.hosting.now, m.guest.now = m.network.Now, m.network.Now
	m.play(2*frameRate, nil, nil)
	return m
}

func (m *match) play(frames int, hostHolds, guestHolds keyboard) {
	for range frames {
		m.network.Advance(time.Second / frameRate)
		ebiten.Pressed = hostHolds
		require.NoError(m.t, m.hosting.Update())
		ebiten.Pressed = guestHolds
		require.NoError(m.t, m.guest.Update())
	}
}

// columns returns the X of all that a player draws.
func columns(a *app) (xs []float64) {
	var screen ebiten.Image
	a.Draw(&screen)
	for _, at := range screen.Drawn {
		xs = append(xs, at.X)
	}
	slices.Sort(xs)
	return xs
}

func TestHostAndGuestDrawTheSameScene(t *testing.T) {
	m := newMatch(t, 0.05)
	m.play(frameRate, keyboard{ebiten.KeyArrowLeft: true}, keyboard{ebiten.KeyArrowRight: true})
	m.play(2*frameRate, nil, nil)
	for _, a := range []*app{m.hosting, m.guest} {
		assert.InDeltaSlice(t, []float64{-120, 120, 200, 200}, columns(a), 5)
		assert.Equal(t, 2, donburiecs.NewQuery(layerActors, nil).Count(a.world))
	}
}

func TestEachPressOfOneFrameArrives(t *testing.T) {
	m := newMatch(t, 0.05)
	for presses := range 20 {
		inpututil.JustPressed = keyboard{ebiten.KeySpace: true}
		m.play(1, nil, nil)
		inpututil.JustPressed = nil
		m.play(frameRate/2+presses, nil, nil)
		for e := range controls.Iter(m.hosting.server.World()) {
			require.Equal(t, float64(presses%2*2-1), place.Get(e).LocalScale.X)
		}
	}
}

func TestAGuestWhoClosesIsGoneAtOnce(t *testing.T) {
	m := newMatch(t, 0)
	m.guest.close()
	for range frameRate {
		m.network.Advance(time.Second / frameRate)
		require.NoError(t, m.hosting.Update())
	}
	assert.Len(t, columns(m.hosting), 3)
}
