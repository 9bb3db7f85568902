package snapshot_test

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/transport"
)

// A change to these bytes needs a new link.Version.
func TestTheBytesOfAShortExchange(t *testing.T) {
	game := ecs.NewGame("golden")
	ecs.Component[struct{ X, Y int16 }](game, ecs.Name("Place"))
	site, err := plan.Open(game)(ecs.NewWorld())
	require.NoError(t, err)
	channels := []link.Channel{{Delivery: link.Ordered}, snapshot.Channel: {Delivery: link.Ordered, Paced: true, MaxIn: 1 << 16}}
	server, client := link.New(channels, 100), link.New(channels, 100)
	down, up := transport.Pipe()
	shapes := snapshot.NewShapes(site.Plan)
	shape, store := shapes.Get(site.Kinds[0], plan.Observer, []int{0}), snapshot.NewStore(shapes, 0)
	store.Gone = func(uint32) {}
	sender, receiver := snapshot.NewSender(store, server, 1), snapshot.NewReceiver(snapshot.NewShapes(site.Plan))
	receiver.Reset(1)
	index, coder := plan.Index(store.Allocate(0)), store.NewCoder(false)

	for i, step := range []struct {
		what    string
		lanes   []uint32
		records int
		bytes   string
	}{
		{"a spawn", []uint32{5, 7}, 1, "0164000600c00336fdf32b"},
		{"rest", []uint32{5, 7}, 0, "016500c900c059010028"},
		{"a change", []uint32{6, 7}, 1, "016600cb00c0290700e008806d02"},
		{"a despawn", nil, 1, "016700cd00c0690900e00204"},
	} {
		now := time.Duration(i) * 50 * time.Millisecond
		if store.Begin(store.Now() + 1); step.lanes != nil {
			store.Record(index, 0, shape, delta.Row{Lanes: step.lanes})
		}
		store.End()
		sender.Advance(store.Everything(nil), coder)
		server.Flush(down, now, time.Second, 1<<20)
		sender.Send(coder)
		server.Finish()

		assert.Equal(t, step.bytes, hex.EncodeToString(accept(t, client, up, now, receiver)), step.what)
		require.Equal(t, step.records, len(receiver.Batch.Records)+len(receiver.Batch.Runs), step.what)
		if step.records > 0 && step.lanes != nil {
			assert.Equal(t, step.lanes, receiver.Batch.Rows.Lanes[:len(step.lanes)], step.what)
		}
		client.Flush(up, now, time.Second, 1<<20)
		client.Finish()
		accept(t, server, down, now, nil)
	}
}

// accept takes the next datagram, and returns its bytes. The receiver is nil on the server.
func accept(t *testing.T, l *link.Link, conn transport.Conn, now time.Duration, receiver *snapshot.Receiver) []byte {
	t.Helper()
	data, err := conn.Receive()
	require.NoError(t, err)
	r, err := l.Read(data, 0, now)
	require.NoError(t, err)
	if r.Bool() {
		require.NoError(t, receiver.Read(r, 0))
		receiver.Commit()
	}
	_, err = l.ReadMessages()
	require.NoError(t, err)
	require.NoError(t, l.Accept(now, func(int, []byte) {}))
	return data
}
