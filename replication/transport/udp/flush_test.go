package udp

import (
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// burst is a sender with a fixed number of datagrams for the listener's own address.
type burst struct {
	to   route
	left atomic.Int32
}

func (b *burst) nextPacket(p *packet) (ok, again bool) {
	p.route, p.data = b.to, append(p.data[:0], 0)
	return true, b.left.Add(-1) > 0
}

func TestFlushWaitsForTheLastDatagram(t *testing.T) {
	l, err := Listen("127.0.0.1:0", nil)
	require.NoError(t, err)
	for range 3 {
		b := &burst{to: route{remote: unmap(l.Addr().(*net.UDPAddr).AddrPort())}}
		b.left.Store(300)
		l.server.scheduler.schedule(b)
		l.Flush()
		assert.Zero(t, b.left.Load())
	}
	require.NoError(t, l.Close())
	l.Flush()
}
