package snapshot_test

import (
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/transport"
)

// exchange is a store with one client, and entities of two numbers each.
type exchange struct {
	t                 *testing.T
	now               time.Duration
	tables            int             // times that the client has been sent any
	shape, otherShape *snapshot.Shape // of every entity but the 64th, and of that
	clientShapes      *snapshot.Shapes
	store             *snapshot.Store
	encoder           *snapshot.Encoder
	sender            *snapshot.Sender
	receiver          *snapshot.Receiver
	server, client    *link.Link
	down, up          transport.Conn
}

func newExchange(t *testing.T, entities int, learns bool) *exchange {
	game := ecs.NewGame("golden")
	ecs.Component[struct{ X, Y int16 }](game, ecs.Name("Place"))
	ecs.Component[struct{ X, Y int16 }](game, ecs.Name("Secret"))
	compiled, err := plan.Of(game)
	require.NoError(t, err)
	inst := plan.NewInstance(compiled, ecs.NewWorld())
	channels := []link.Channel{{Delivery: plan.Ordered}, snapshot.Channel: {Delivery: plan.Ordered, Internal: true, MaxIn: 1 << 16}}
	shapes := snapshot.NewShapes(inst.Plan)
	x := &exchange{t: t, server: link.New(channels, 100), client: link.New(channels, 100), store: snapshot.NewStore(shapes)}
	x.down, x.up = transport.Pipe()
	x.shape = shapes.Get(inst.Kinds[0], plan.Observer, []int{0})
	x.otherShape = shapes.Get(inst.Kinds[0], plan.Observer, []int{1})
	x.clientShapes = snapshot.NewShapes(inst.Plan)
	x.encoder = x.store.NewEncoder(learns)
	x.store.OnDespawn = func(uint32) {}
	x.sender, x.receiver = snapshot.NewSender(x.store, x.server, 1), snapshot.NewReceiver(x.clientShapes)
	x.receiver.Reset(1)
	for range entities {
		x.store.Allocate(0)
	}
	return x
}

// send takes a snapshot of the first entities, all alike, and returns the datagram for a client that sees some of them.
func (x *exchange) send(entities int, lanes []uint32, seen uint64) []byte {
	x.store.Begin(x.store.Now() + 1)
	for index := range uint32(entities) {
		shape := x.shape
		if index == 63 {
			shape = x.otherShape
		}
		x.store.Record(index, 0, shape, delta.Row{Lanes: lanes})
	}
	x.store.End()
	x.sender.Advance(plan.ViewChange{Entered: []plan.VisibleMask{{Bits: seen}}, Whole: true}, x.encoder)
	x.server.BeginFlush(x.down, x.now, time.Second, 1<<20)
	x.sender.Send(x.encoder)
	x.server.EndFlush()
	data, err := x.up.Receive()
	require.NoError(x.t, err)
	return slices.Clone(data)
}

// deliver gives the client a datagram, and the server the client's answer.
func (x *exchange) deliver(data []byte) *snapshot.Batch {
	x.accept(x.client, data)
	x.client.BeginFlush(x.up, x.now, time.Second, 1<<20)
	x.client.EndFlush()
	answer, err := x.down.Receive()
	require.NoError(x.t, err)
	x.accept(x.server, answer)
	x.now += 50 * time.Millisecond
	return &x.receiver.Batch
}

func (x *exchange) accept(l *link.Link, data []byte) {
	r, err := l.Read(data, 0, x.now)
	require.NoError(x.t, err)
	if r.Bool() {
		require.NoError(x.t, x.receiver.Read(r, 0))
		x.receiver.Commit()
	}
	_, err = l.ReadMessages()
	require.NoError(x.t, err)
	require.NoError(x.t, l.Accept(x.now, func(_ int, message []byte) {
		x.tables++
		require.NoError(x.t, x.receiver.ReadReliable(message))
	}))
}

// A change to these bytes needs a new link.Version.
func TestTheBytesOfAShortExchange(t *testing.T) {
	x := newExchange(t, 1, false)
	for _, step := range []struct {
		what              string
		lanes             []uint32
		entities, records int
		bytes             string
	}{
		{"a spawn", []uint32{5, 7}, 1, 1, "0364000600c0a7d8f4cfaf00"},
		{"rest", []uint32{5, 7}, 1, 0, "036500c900c059010028"},
		{"a change", []uint32{6, 7}, 1, 1, "036600cb00c0290700e00d14db04"},
		{"a despawn", nil, 0, 1, "036700cd00c0690900e09942"},
	} {
		data := x.send(step.entities, step.lanes, uint64(step.entities))
		assert.Equal(t, step.bytes, hex.EncodeToString(data), step.what)
		batch := x.deliver(data)
		require.Equal(t, step.records, len(batch.Records)+len(batch.Runs), step.what)
		if step.records > 0 && step.lanes != nil {
			assert.Equal(t, step.lanes, x.receiver.History.At(0, batch.Snapshot, 2).Lanes, step.what)
		}
	}
}

func TestTheBytesOfARoster(t *testing.T) {
	x := newExchange(t, 64, false)
	for _, step := range []struct {
		what  string
		lanes []uint32
		seen  uint64
		bytes string
	}{
		{"two come into view", []uint32{5, 7}, 1<<9 | 1<<40, "0364000600c09503130060d33fbf2800b0e99f5f01"},
		{"both change", []uint32{6, 7}, 1<<9 | 1<<40, "036500c900c0590100b80c1cb86d9b00"},
		{"one goes", []uint32{6, 7}, 1 << 9, "036600cb00c0290700e0221a140010"},
	} {
		data := x.send(64, step.lanes, step.seen)
		assert.Equal(t, step.bytes, hex.EncodeToString(data), step.what)
		x.deliver(data)
	}
	require.Len(t, x.receiver.Batch.Records, 1)
	assert.EqualValues(t, 40, x.receiver.Batch.Records[0].Index)
}

func TestALateRemovalSparesAnEntityThatIsBackInAnotherSlot(t *testing.T) {
	x, row := newExchange(t, 64, false), []uint32{5, 7}
	const first, second = 1 << 9, 1 << 40
	x.deliver(x.send(64, row, first|second))
	removal, repeat := x.send(64, row, 0), x.send(64, row, 0)
	assert.False(t, x.deliver(removal).Records[1].Ignored)
	x.deliver(x.send(64, row, 0)) // in which the server takes the ack
	x.deliver(x.send(64, row, 0)) // and frees the slots
	assert.True(t, x.deliver(x.send(64, row, second)).Records[0].New)

	late := x.deliver(repeat).Records[1]
	assert.EqualValues(t, 40, late.Index)
	assert.True(t, late.Ignored)
}

func TestCodeTablesNameNoShapeThatNobodySees(t *testing.T) {
	x, random := newExchange(t, 64, true), rand.New(rand.NewPCG(1, 2))
	for range 600 {
		x.deliver(x.send(64, []uint32{random.Uint32N(1 << 14), 64 * random.Uint32N(4)}, 1<<20-1))
	}
	assert.Positive(t, x.tables)
	assert.Equal(t, 1, x.clientShapes.Len())
}
