package clientworld_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/clientworld"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
)

type value struct {
	X    float32 `net:"step=1"`
	To   donburi.Entity
	Note string `net:"owner"`
}

func everySort() *ecs.Game {
	game := ecs.NewGame("sorts")
	shown := ecs.Component[value](game, ecs.Name("a"), ecs.Predicted)
	ecs.Component[value](game, ecs.Name("b"), ecs.ClientAuthoritative)
	ecs.Component[value](game, ecs.Name("c"), ecs.ClientSimulated)
	ecs.Input[struct{ On bool }](game, ecs.Name("d"))
	ecs.Resource[int8](game, ecs.Name("e"))
	ecs.Kind(game, "spark", ecs.With(shown, ecs.Latest), ecs.Reliable(), ecs.OwnerHas(donburi.NewTag("camera")))
	return game
}

// parcel introduces one of four entities with a header that is well-formed, and seldom one that a server would send.
func parcel(snapshot int64, index, generation, owner, kind, components byte, row []byte) []byte {
	var w bitio.Writer
	w.Bool(true)
	w.Uint(uint64(snapshot))
	seat := int64(index/4%4) - 2 // two of a mixed view, and two of an aligned one
	w.Int(seat)
	if w.Bool(false); seat < 0 {
		w.Write(uint64(index%4), 20)
	}
	w.Uint(uint64(generation % 2))
	w.Uint(uint64(owner % 3))
	if w.Bool(owner >= 128) {
		w.Write(uint64(owner%2)<<31|1, 32)
	}
	w.Uint(0)
	w.Uint(uint64(kind % 2))
	w.Bool(kind >= 128)
	var gaps []uint64
	for c, next := uint64(0), uint64(0); c < 5; c++ {
		if components>>c&1 != 0 {
			gaps, next = append(gaps, c-next), c+1
		}
	}
	w.Uint(uint64(len(gaps)))
	for _, gap := range gaps {
		w.Uint(gap)
	}
	return append(w.Bytes(), row...)
}

// FuzzMirror feeds a client's world state, parcels and ghosts, in pieces of 32 bytes.
func FuzzMirror(f *testing.F) {
	game, random := everySort(), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		data := make([]byte, 20*32)
		for i := range data {
			if i%32 < 6 || random.IntN(16) == 0 {
				data[i] = byte(random.Uint32())
			}
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		compiled, err := plan.Of(game)
		require.NoError(t, err)
		site := plan.NewInstance(compiled, ecs.NewWorld())
		m, err := clientworld.New(site, link.New([]link.Channel{{Delivery: link.Ordered}}, 0))
		require.NoError(t, err)
		site.Self, site.Driver = 1, driver{World: m}
		m.Reset(0)
		for n := int64(1); len(data) >= 32; n, data = n+1, data[32:] {
			m.Prediction.BeginUpdate()
			if feed(m, n, data[:32]) == nil {
				m.Commit()
			}
			past := float64(2*n - 4)
			m.Settle(past)
			m.Lifetimes.SpawnDue(past)
			m.Events.Flush()
			m.Lifetimes.DespawnDue(past, new(message.Inbox))
			m.Prediction.Reconcile()
			m.Prediction.Tick(0)
			m.Prediction.Tick(0)
			m.Prediction.Show(interp.Frame{RenderTick: past, ServerTick: past + 2, Seconds: 0.03})
			require.LessOrEqual(t, site.World.Len(), 64*int(n))
		}
	})
}

func feed(m *clientworld.World, snapshot int64, piece []byte) error {
	switch piece[0] % 8 {
	case 0:
		var r bitio.Reader
		r.Reset(append([]byte{byte(snapshot), byte(snapshot >> 8)}, piece[1:]...))
		return m.Receiver.Read(&r, snapshot)
	case 1:
		return m.Receiver.ReadReliable(piece[1:])
	case 2:
		_ = m.Lifetimes.ShowShortLived(&control.ShortLived{Entity: piece[1:], Ticks: 3}, float64(2*snapshot))
		return link.ErrStale // there is no batch
	}
	return m.Receiver.ReadReliable(parcel(snapshot, piece[1], piece[2], piece[3], piece[4], piece[5], piece[6:]))
}

// driver leaves out what only a whole client can do.
type driver struct {
	*clientworld.World
	unused
}

type unused struct{ plan.Driver }

// A fuzzer whose input stopped at the first check would find nothing.
func TestTheFuzzersParcelsAreWellFormed(t *testing.T) {
	for i := range byte(16) {
		compiled, err := plan.Of(everySort())
		require.NoError(t, err)
		site := plan.NewInstance(compiled, ecs.NewWorld())
		m, err := clientworld.New(site, link.New([]link.Channel{{Delivery: link.Ordered}}, 0))
		require.NoError(t, err)
		m.Reset(0)
		require.NoError(t, m.Receiver.ReadReliable(parcel(1, i, i, i, 0, 1, make([]byte, 26))))
		require.Len(t, m.Receiver.Batch.Records, 1)
	}
}
