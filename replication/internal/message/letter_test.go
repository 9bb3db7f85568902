package message

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

func FuzzRead(f *testing.F) {
	p := &plan.Plan{Messages: []*plan.Message{{Index: 0, Channel: 0}, {Index: 1, Channel: 1}}}
	for _, l := range []Envelope{
		{Message: p.Messages[0], Body: []byte{1}},
		{Message: p.Messages[1], Target: 1 << 31, Awaited: []uint32{1 << 31, 5}, Snapshot: 9, Tick: 18, Body: []byte{}},
	} {
		got, err := Read(p, l.Channel(), l.Bytes())
		require.NoError(f, err)
		require.Equal(f, l, got)
		f.Add(uint8(l.Channel()), l.Bytes())
	}
	f.Fuzz(func(t *testing.T, channel uint8, data []byte) {
		l, err := Read(p, int(channel), data)
		if err != nil {
			require.ErrorIs(t, err, link.ErrMalformed)
			return
		}
		require.EqualValues(t, channel, l.Channel())
		require.LessOrEqual(t, len(l.Awaited), min(maxAwaited, len(data)))
		again, err := Read(p, l.Channel(), l.Bytes())
		require.NoError(t, err)
		require.Equal(t, l, again)
		_, err = Read(&plan.Plan{}, int(channel), data)
		require.ErrorIs(t, err, link.ErrMalformed)
	})
}
