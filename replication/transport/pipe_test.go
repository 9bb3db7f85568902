package transport_test

import (
	"encoding/binary"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

func drain(c transport.Conn) (datagrams []string, err error) {
	for {
		datagram, err := c.Receive()
		if datagram == nil {
			return datagrams, err
		}
		datagrams = append(datagrams, string(datagram))
	}
}

func TestPipeCarriesCopiesInOrderBothWays(t *testing.T) {
	a, b := transport.Pipe()
	buffer := []byte("one")
	require.NoError(t, a.Send(buffer))
	copy(buffer, "two")
	require.NoError(t, a.Send(buffer))
	require.NoError(t, b.Send(nil))

	got, err := drain(b)
	require.NoError(t, err)
	assert.Equal(t, []string{"one", "two"}, got)
	got, err = drain(a)
	require.NoError(t, err)
	assert.Equal(t, []string{""}, got)
}

func TestPipeLeavesAReceivedDatagramAloneUntilTheNextReceive(t *testing.T) {
	a, b := transport.Pipe()
	require.NoError(t, a.Send([]byte("one")))
	held, err := b.Receive()
	require.NoError(t, err)
	require.NoError(t, a.Send([]byte("two")))
	assert.Equal(t, "one", string(held))
}

func TestPipeRefusesALargeDatagram(t *testing.T) {
	a, _ := transport.Pipe()
	assert.Equal(t, transport.Info{Transport: "pipe", Remote: "local", MaxPayload: 1176}, a.Info())
	assert.NoError(t, a.Send(make([]byte, 1176)))
	assert.ErrorIs(t, a.Send(make([]byte, 1177)), transport.ErrTooLarge)
}

func TestPipeDropsWhatAStalledReaderHasNoRoomFor(t *testing.T) {
	a, b := transport.Pipe()
	for range 5000 {
		require.NoError(t, a.Send([]byte("x")))
	}
	got, err := drain(b)
	require.NoError(t, err)
	assert.Len(t, got, 4096)
}

func TestPipeSaysGoodbyeAfterWhatIsQueued(t *testing.T) {
	a, b := transport.Pipe()
	require.NoError(t, a.Send([]byte("last")))
	require.NoError(t, a.Close(strings.Repeat("丼", transport.MaxReason)))
	require.NoError(t, a.Close("again"))
	require.NoError(t, b.Close("too late"))

	got, err := drain(b)
	assert.Equal(t, []string{"last"}, got)
	assert.Equal(t, &transport.GoodbyeError{Reason: strings.Repeat("丼", transport.MaxReason/3)}, err)
	_, err = a.Receive()
	assert.Equal(t, transport.ErrClosed, err)
	assert.ErrorIs(t, a.Send(nil), transport.ErrClosed)
	assert.ErrorIs(t, b.Send(nil), transport.ErrClosed)
}

func TestPipeJoinsTwoGoroutines(t *testing.T) {
	const count = 4000
	a, b := transport.Pipe()
	var sender sync.WaitGroup
	defer sender.Wait()
	sender.Go(func() {
		for i := range uint16(count) {
			assert.NoError(t, a.Send(binary.BigEndian.AppendUint16(nil, i)))
		}
		assert.NoError(t, a.Close(""))
	})

	for next := uint16(0); next < count; runtime.Gosched() {
		datagram, err := b.Receive()
		require.NoError(t, err)
		if datagram != nil {
			require.Equal(t, next, binary.BigEndian.Uint16(datagram))
			next++
		}
	}
}

func TestPipeDoesNotAllocate(t *testing.T) {
	a, b := transport.Pipe()
	datagram := make([]byte, 1000)
	require.NoError(t, a.Send(datagram)) // the queue is never empty
	assert.Zero(t, testing.AllocsPerRun(4, func() {
		for size := range datagram {
			_ = a.Send(datagram[:size])
			_, _ = b.Receive()
		}
	}))
}
