package udp

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/flynn/noise"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

func TestReplayWindowAgreesWithASet(t *testing.T) {
	for _, start := range []uint64{0, 1<<sequenceBits - 5000, 1<<32 - 5000, 1<<63 - 5000, math.MaxUint64 - 5000} {
		w, seen, newest := replayWindow{newest: start}, map[uint64]bool{}, start
		random := rand.New(rand.NewPCG(start, 0))
		for i := range 20_000 {
			n := newest - min(random.Uint64N(windowSize+100), newest)
			if i%4 == 0 {
				reach := uint64(8)
				if i%1000 == 0 {
					reach = 3 * windowSize
				}
				n = newest + min(random.Uint64N(reach), math.MaxUint64-newest)
			}
			want := n > newest || newest-n < windowSize && !seen[n]
			if w.expand(uint32(n%(1<<sequenceBits))) != n || w.isNew(n) != want {
				t.Fatalf("sequence number %d, after %d: want fresh to be %v", n, newest, want)
			}
			if want {
				w.mark(n)
				seen[n], newest = true, max(newest, n)
			}
		}
	}
}

func TestSequenceNumbersCrossEveryBoundaryOutOfOrder(t *testing.T) {
	for _, start := range []uint64{1<<sequenceBits - 5, 1<<32 - 5, noise.MaxNonce - 10} {
		n := newNetwork(t, nil)
		h, serverSide := n.connect(nil)
		h.conn.cipher.nextSequence, serverSide.cipher.window = start, replayWindow{newest: start - 1}
		var held []sentDatagram
		for i := range 10 {
			held = append(held, n.intercept(h.conn, strconv.Itoa(i)))
		}
		for _, i := range []int{0, 9, 1, 8, 0, 9, 4, 5, 4} {
			n.deliver(held[i])
		}
		assert.Equal(t, []string{"0", "9", "1", "8", "4", "5"}, received(serverSide))
	}
}

func TestConnectionEndsRatherThanReuseANonce(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	h.conn.cipher.nextSequence, serverSide.cipher.window = noise.MaxNonce, replayWindow{newest: noise.MaxNonce - 1}
	n.log = nil
	require.NoError(t, h.conn.Send([]byte("last")))
	require.NoError(t, h.conn.Send([]byte("one too many")))
	n.flush()
	assert.Len(t, n.log, 1)
	assert.Equal(t, []string{"last"}, received(serverSide))
	assert.ErrorIs(t, closeError(h.conn), transport.ErrClosed)
}
