package main

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/ebiten"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestHostAndGuestDrawTheSameScene(t *testing.T) {
	network := netsim.NewNetwork(1, netsim.Conditions{RTT: 150 * time.Millisecond, Loss: 0.05})
	hosting, err := host(network.Listener())
	require.NoError(t, err)
	guest, err := join(network.Dial())
	require.NoError(t, err)
	hosting.now, guest.now = network.Now, network.Now
	play := func(frames int, hostHolds, guestHolds map[ebiten.Key]bool) {
		for range frames {
			network.Advance(time.Second / 60)
			ebiten.Pressed = hostHolds
			require.NoError(t, hosting.Update())
			ebiten.Pressed = guestHolds
			require.NoError(t, guest.Update())
		}
	}

	play(120, nil, nil)
	play(60, map[ebiten.Key]bool{ebiten.KeyArrowLeft: true}, map[ebiten.Key]bool{ebiten.KeyArrowRight: true})
	play(120, nil, nil)

	for _, a := range []*app{hosting, guest} {
		var screen ebiten.Image
		a.Draw(&screen)
		assert.InDeltaSlice(t, []float64{-120, 120, 200}, columns(screen), 5)
	}
}

func columns(screen ebiten.Image) (xs []float64) {
	for _, at := range screen.Drawn {
		xs = append(xs, at.X)
	}
	slices.Sort(xs)
	return xs
}
