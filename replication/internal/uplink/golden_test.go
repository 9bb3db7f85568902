package uplink

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/transport"
)

// A change to these bytes needs a new link.Version.
func TestTheBytesOfAFewWrites(t *testing.T) {
	b := newBench(t)
	client, server := link.New(nil, 100), link.New(nil, 100)
	up, down := transport.Pipe()
	owned, value := &predict.OwnedComponent{Spec: b.stream.Spec, Rows: b.stream.Spec.FromOwner.NewRing(8)}, column.New(levers)
	w := NewSender(client)
	w.Open(3, owned, b.stream.Epoch, 1000)

	for i, step := range []struct {
		what  string
		lever lever
		acked bool
		bytes string
	}{
		{"a first row", lever{4, ""}, false, "016400a60f240300fb3e00"},
		{"that again, and the next", lever{5, "up"}, true, "016500aa0f2403005cbacf74d7c101"},
		{"a row on a baseline", lever{3, "up"}, true, "016600c900c0d9f5816400206b06"},
	} {
		tick, now := int64(1001+i), time.Duration(i)*50*time.Millisecond
		*schema.As[lever](value), owned.Last, owned.ChangedAt = step.lever, tick, tick
		owned.Spec.FromOwner.Capture(b.env, value, owned.Rows.Put(tick))
		client.BeginFlush(up, now, time.Second, 1<<20)
		w.Send(tick, 4)
		client.EndFlush()

		data, err := down.Receive()
		require.NoError(t, err)
		assert.Equal(t, step.bytes, hex.EncodeToString(data), step.what)
		take(t, server, data, now, b.Receiver)
		b.Apply(tick)
		assert.Equal(t, step.lever, levers.GetValue(b.entry), step.what)
		if step.acked {
			server.BeginFlush(down, now, time.Second, 1<<20)
			server.EndFlush()
			data, _ = up.Receive()
			take(t, client, data, now, nil)
		}
	}
}

// take reads a datagram. The inbox is nil on the client.
func take(t *testing.T, l *link.Link, data []byte, now time.Duration, in *Receiver) {
	t.Helper()
	r, err := l.Read(data, 0, now)
	require.NoError(t, err)
	if r.Bool() {
		require.NoError(t, in.Read(r))
		in.Commit()
	}
	_, err = l.ReadMessages()
	require.NoError(t, err)
	require.NoError(t, l.Accept(now, func(int, []byte) {}))
}
