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
	control, value := &predict.Control{Part: b.stream.Part, Rows: b.stream.Part.Written.NewRing(8)}, column.New(levers)
	w := NewWriter(client)
	w.Feed(3, control, b.stream.Epoch, 1000)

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
		*schema.As[lever](value), control.Last, control.ChangedAt = step.lever, tick, tick
		control.Part.Written.Capture(b.env, value, control.Rows.Put(tick))
		client.Flush(up, now, time.Second, 1<<20)
		w.Send(tick, 4)
		client.Finish()

		data, err := down.Receive()
		require.NoError(t, err)
		assert.Equal(t, step.bytes, hex.EncodeToString(data), step.what)
		take(t, server, data, now, b.Inbox)
		b.Apply(tick)
		assert.Equal(t, step.lever, levers.GetValue(b.entry), step.what)
		if step.acked {
			server.Flush(down, now, time.Second, 1<<20)
			server.Finish()
			data, _ = up.Receive()
			take(t, client, data, now, nil)
		}
	}
}

// take reads a datagram. The inbox is nil on the client.
func take(t *testing.T, l *link.Link, data []byte, now time.Duration, in *Inbox) {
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
