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
	fx := newFixture(t)
	client, server := link.New(nil, 100), link.New(nil, 100)
	up, down := transport.Pipe()
	owned, value := &predict.OwnedComponent{Spec: fx.stream.Spec, Rows: fx.stream.Spec.FromOwner.NewRing(8)}, column.New(levers)
	sender := NewSender(client)
	sender.Open(3, owned, fx.stream.Epoch, fx.stream.EpochRow, 1000)

	for i, step := range []struct {
		what  string
		lever lever
		acked bool
		bytes string
	}{
		{"a first row", lever{4, ""}, false, "036400a60f240300fb3e00"},
		{"that again, and the next", lever{5, "up"}, true, "036500aa0f2403006cbacff2560707"},
		{"a row on a baseline", lever{3, "up"}, true, "036600c900c0d9f5816400206b06"},
	} {
		tick, now := int64(1001+i), time.Duration(i)*50*time.Millisecond
		*schema.As[lever](value), owned.LastTick, owned.ChangedAt = step.lever, tick, tick
		owned.Spec.FromOwner.Capture(fx.env, value, owned.Rows.Put(tick))
		client.BeginFlush(up, now, time.Second, 1<<20)
		sender.Send(tick, tick, 4, now)
		client.EndFlush()

		data, err := down.Receive()
		require.NoError(t, err)
		assert.Equal(t, step.bytes, hex.EncodeToString(data), step.what)
		receiveDatagram(t, server, data, now, fx.Receiver)
		fx.Apply(tick)
		assert.Equal(t, step.lever, levers.GetValue(fx.entry), step.what)
		if step.acked {
			server.BeginFlush(down, now, time.Second, 1<<20)
			server.EndFlush()
			data, _ = up.Receive()
			receiveDatagram(t, client, data, now, nil)
		}
	}
}

// receiveDatagram reads a datagram. The receiver is nil on the client.
func receiveDatagram(t *testing.T, l *link.Link, data []byte, now time.Duration, rc *Receiver) {
	t.Helper()
	r, err := l.Read(data, 0, now)
	require.NoError(t, err)
	if r.Bool() {
		require.NoError(t, rc.Read(r))
		rc.Commit()
	}
	_, err = l.ReadMessages()
	require.NoError(t, err)
	require.NoError(t, l.Accept(now, func(int, []byte) {}))
}
