package message

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

func TestPeekType(t *testing.T) {
	p := &plan.Plan{OnWire: []*plan.Message{{Index: 0}, {Index: 1, WireIndex: 1}}}
	e := Envelope{Message: p.OnWire[1], Target: 7}
	require.Same(t, e.Message, PeekType(p, e.Bytes()[:1]))
	for _, head := range [][]byte{nil, {2}, {0x80}} {
		require.Nil(t, PeekType(p, head))
	}
}

func FuzzRead(f *testing.F) {
	p := &plan.Plan{OnWire: []*plan.Message{{Index: 0, Channel: 0}, {Index: 1, WireIndex: 1, Channel: 1}}}
	for _, e := range []Envelope{
		{Message: p.OnWire[0], Body: []byte{1}},
		{Message: p.OnWire[1], Target: 1 << 31, Awaited: []uint32{1 << 31, 5}, Snapshot: 9, Tick: 18, Body: []byte{}},
	} {
		got, err := Read(p, e.Channel(), e.Bytes())
		require.NoError(f, err)
		require.Equal(f, e, got)
		f.Add(uint8(e.Channel()), e.Bytes())
	}
	f.Fuzz(func(t *testing.T, channel uint8, data []byte) {
		e, err := Read(p, int(channel), data)
		if err != nil {
			require.ErrorIs(t, err, link.ErrMalformed)
			return
		}
		require.EqualValues(t, channel, e.Channel())
		require.LessOrEqual(t, len(e.Awaited), min(maxAwaited, len(data)))
		again, err := Read(p, e.Channel(), e.Bytes())
		require.NoError(t, err)
		require.Equal(t, e, again)
		_, err = Read(&plan.Plan{}, int(channel), data)
		require.ErrorIs(t, err, link.ErrMalformed)
	})
}
