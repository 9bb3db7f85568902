package systems_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

type (
	// Kart moves along X. Horns counts the presses of its driver's horn.
	Kart struct {
		X, Y, Speed float64
		Horns       int
	}
	Pedals struct {
		Gas  int8
		Horn bool `net:"pressed"`
	}
	Whisper struct{ Word int }
)

// track is a game whose karts every client predicts.
type track struct {
	*netsim.Match
	t       *testing.T
	game    *ecs.Game
	kart    *donburi.ComponentType[Kart]
	pedals  *donburi.ComponentType[Pedals]
	whisper *donburi.ComponentType[Whisper] // an input that is not shared
}

var trackNetwork = netsim.Conditions{RTT: 150 * ms, Jitter: 10 * ms}

func newTrack(t *testing.T) *track {
	r := &track{t: t, game: ecs.NewGame("track")}
	r.kart = ecs.Component[Kart](r.game, ecs.PredictedByAll)
	r.pedals, r.whisper = ecs.Input[Pedals](r.game, ecs.Shared), ecs.Input[Whisper](r.game)
	r.game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(r.pedals) {
			r.kart.Get(e).X += float64(r.pedals.Get(e).Gas)
			if r.pedals.Get(e).Horn {
				r.kart.Get(e).Horns++
			}
		}
		for e := range t.Each(r.kart) {
			r.kart.Get(e).X += r.kart.Get(e).Speed
		}
	})
	return r
}

func (r *track) start(c netsim.Conditions) *track {
	r.Match = netsim.NewMatch(r.t, r.game, &netsim.Options{Conditions: c, Seed: 1, FrameRate: 144})
	return r
}

// driver returns a player, and its kart on the server.
func (r *track) driver(options *netsim.PlayerOptions) (*netsim.Player, *donburi.Entry) {
	p := r.Join(options)
	r.Until(func() bool { return p.ID() != ecs.Nobody })
	e := r.Server.Spawn(p.Peer(), r.kart, r.pedals, r.whisper)
	r.Run(2 * time.Second)
	return p, e
}

func (r *track) copyOf(p *netsim.Player, e *donburi.Entry) *donburi.Entry {
	shown, ok := p.Replica(e)
	require.True(r.t, ok)
	return shown
}

// ticksAhead returns by how many ticks of its speed a player shows a kart ahead of where the server has it.
func (r *track) ticksAhead(p *netsim.Player, e *donburi.Entry, speed float64) float64 {
	return (r.kart.Get(r.copyOf(p, e)).X - r.kart.Get(e).X) / speed
}
