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
	"github.com/oyako-net/oyako/internal/systems/predict"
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

func gameWithEveryUsage() *ecs.Game {
	game := ecs.NewGame("sorts")
	shown := ecs.Component[value](game, ecs.Name("a"), ecs.Predicted)
	ecs.Component[value](game, ecs.Name("b"), ecs.ClientAuthoritative)
	ecs.Component[value](game, ecs.Name("c"), ecs.ClientSimulated)
	ecs.Input[struct{ On bool }](game, ecs.Name("d"))
	ecs.Resource[int8](game, ecs.Name("e"))
	ecs.Kind(game, "spark", ecs.With(shown, ecs.Latest), ecs.Reliable(), ecs.OwnerHas(donburi.NewTag("camera")))
	return game
}

// oversizeRecord introduces one of four entities with a header that is well-formed, and seldom one that a server would send.
func oversizeRecord(snapshot int64, index, generation, owner, kind, components byte, row []byte) []byte {
	var w bitio.Writer
	w.Bool(true)
	w.Uint(uint64(snapshot))
	slot := int64(index/4%4) - 2 // two of a roster, and two of a direct page
	w.Int(slot)
	w.Bool(false)
	if slot < 0 {
		w.Write(uint64(index%4), 20)
	}
	w.Uint(uint64(generation % 2))
	w.Uint(uint64(owner % 3))
	w.Bool(owner >= 128)
	if owner >= 128 {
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

// FuzzWorld feeds a client's world state, oversize records and short-lived entities, in pieces of 32 bytes.
func FuzzWorld(f *testing.F) {
	game, random := gameWithEveryUsage(), rand.New(rand.NewPCG(1, 2))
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
		inst := plan.NewInstance(compiled, ecs.NewWorld())
		world, err := clientworld.New(inst, link.New([]link.Channel{{Delivery: plan.Ordered}}, 0))
		require.NoError(t, err)
		inst.Self, inst.Driver = 1, driver{World: world}
		world.Reset(0)
		for n := int64(1); len(data) >= 32; n, data = n+1, data[32:] {
			world.Prediction.BeginUpdate()
			if feed(world, n, data[:32]) == nil {
				world.Commit()
			}
			past := float64(2*n - 4)
			world.Settle(past)
			world.Lifetimes.SpawnDue(past)
			world.Events.Flush()
			world.Lifetimes.DespawnDue(past, new(message.Inbox))
			world.Prediction.Reconcile()
			world.Prediction.Tick(predict.TickOptions{})
			world.Prediction.Tick(predict.TickOptions{})
			world.Prediction.Show(interp.Frame{RenderTick: past, ServerTick: past + 2, Seconds: 0.03})
			require.LessOrEqual(t, inst.World.Len(), 64*int(n))
		}
	})
}

func feed(world *clientworld.World, snapshot int64, piece []byte) error {
	switch piece[0] % 8 {
	case 0:
		var r bitio.Reader
		r.Reset(append([]byte{byte(snapshot), byte(snapshot >> 8)}, piece[1:]...))
		return world.Receiver.Read(&r, snapshot)
	case 1:
		return world.Receiver.ReadReliable(piece[1:])
	case 2:
		_ = world.Lifetimes.ShowShortLived(&control.ShortLived{Entity: piece[1:], Ticks: 3}, float64(2*snapshot))
		return link.ErrStale // there is no batch
	}
	return world.Receiver.ReadReliable(oversizeRecord(snapshot, piece[1], piece[2], piece[3], piece[4], piece[5], piece[6:]))
}

// driver leaves out what only a whole client can do.
type driver struct {
	*clientworld.World
	unused
}

type unused struct{ plan.Driver }

// A fuzzer whose input stopped at the first check would find nothing.
func TestTheFuzzersOversizeRecordsAreWellFormed(t *testing.T) {
	for i := range byte(16) {
		compiled, err := plan.Of(gameWithEveryUsage())
		require.NoError(t, err)
		inst := plan.NewInstance(compiled, ecs.NewWorld())
		world, err := clientworld.New(inst, link.New([]link.Channel{{Delivery: plan.Ordered}}, 0))
		require.NoError(t, err)
		world.Reset(0)
		require.NoError(t, world.Receiver.ReadReliable(oversizeRecord(1, i, i, i, 0, 1, make([]byte, 26))))
		require.Len(t, world.Receiver.Batch.Records, 1)
	}
}
