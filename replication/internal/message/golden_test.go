package message

import (
	"encoding/hex"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/transport"
)

// A change to these bytes needs a new link.Version.
func TestTheBytesOfAMessage(t *testing.T) {
	type Chat struct {
		Text string
		Loud bool
	}
	game := ecs.NewGame("golden")
	ecs.Message[Chat](game, ecs.Ordered)
	compiled, err := plan.Of(game)
	require.NoError(t, err)
	inst := plan.NewInstance(compiled, ecs.NewWorld())
	inst.Pass.Tick = 18
	dispatcher := Dispatcher{Instance: inst, Env: new(schema.Env)}
	write := func(target uint32) Envelope {
		l, err := dispatcher.Encode(inst.Messages[0], target, reflect.ValueOf(&Chat{"hi", true}))
		require.NoError(t, err)
		l.Snapshot = 9
		return l
	}
	toAll, toEntity := write(0), write(1<<plan.IndexBits|3)
	assert.Equal(t, "000000"+"92a26869c3", hex.EncodeToString(toAll.Bytes()))
	assert.Equal(t, "00"+"838040"+"01"+"0912"+"838040"+"92a26869c3", hex.EncodeToString(toEntity.Bytes()))

	l := link.New(make([]link.Channel, FirstChannel+1), 100)
	near, far := transport.Pipe()
	_, err = l.Send(toAll.Channel(), toAll.Bytes())
	require.NoError(t, err)
	l.BeginFlush(near, 0, time.Second, 1<<20)
	l.EndFlush()
	datagram, err := far.Receive()
	require.NoError(t, err)
	assert.Equal(t, "036400643200800800000092a26869c300", hex.EncodeToString(datagram))
}
