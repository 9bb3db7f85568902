package udp

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

// A pipeSocket is one end of an in-memory network, for socket loops on synctest's clock.
type pipeSocket struct {
	addr        netip.AddrPort
	peer        *pipeSocket
	inbox       chan packet
	readErrors  chan error // each fails one read
	closed      chan struct{}
	expired     chan struct{} // closed at the write deadline
	writesBlock atomic.Bool   // writes block until their deadline
	readsFail   atomic.Bool   // reads fail
}

func newPipeSocket(addr netip.AddrPort) *pipeSocket {
	return &pipeSocket{
		addr:       addr,
		inbox:      make(chan packet, 4*queueLimit),
		readErrors: make(chan error),
		closed:     make(chan struct{}),
		expired:    make(chan struct{}),
	}
}

func (s *pipeSocket) read() ([]packet, error) {
	if s.readsFail.Load() && !s.isClosed() {
		return nil, errors.New("network is down")
	}
	select {
	case p := <-s.inbox:
		return []packet{p}, nil
	case err := <-s.readErrors:
		return nil, err
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *pipeSocket) write(packets []packet) {
	if s.writesBlock.Load() {
		<-s.expired
		return
	}
	for _, p := range packets {
		select {
		case s.peer.inbox <- packet{route{remote: s.addr}, bytes.Clone(p.data)}:
		default:
		}
	}
}

func (s *pipeSocket) SetWriteDeadline(t time.Time) error {
	time.AfterFunc(time.Until(t), func() { close(s.expired) })
	return nil
}

func (*pipeSocket) batchSize() int { return 4 }
func (s *pipeSocket) Close() error { close(s.closed); return nil }

func (s *pipeSocket) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func newPipe() (clientEnd, serverEnd *pipeSocket) {
	clientEnd, serverEnd = newPipeSocket(hostAddr(0)), newPipeSocket(serverAddr)
	clientEnd.peer, serverEnd.peer = serverEnd, clientEnd
	return clientEnd, serverEnd
}

func dialPipe(t *testing.T, s *pipeSocket) (transport.Conn, error) {
	c, err := newClient(nil)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
	defer cancel()
	return c.connect(ctx, s, []netip.AddrPort{serverAddr})
}

func connectPipe(t *testing.T) (clientSide, serverSide transport.Conn, clientEnd *pipeSocket) {
	clientEnd, serverEnd := newPipe()
	s, err := newServer(nil)
	require.NoError(t, err)
	l := &Listener{server: s, loop: startSocketLoop(s, startWriter(serverEnd, s.scheduler))}
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	clientSide, err = dialPipe(t, clientEnd)
	require.NoError(t, err)
	return clientSide, awaitConn(t, l), clientEnd
}

func TestUnansweredHandshakeEndsAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clientEnd, _ := newPipe()
		start := time.Now()
		_, err := dialPipe(t, clientEnd)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "no reply")
		assert.Equal(t, defaultTimeout, time.Since(start))
		assert.True(t, clientEnd.isClosed())
	})
}

func TestCloseFlushesEverythingWithoutWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clientSide, serverSide, clientEnd := connectPipe(t)
		time.Sleep(time.Minute)
		start := time.Now()
		for range queueLimit {
			require.NoError(t, clientSide.Send([]byte("queued")))
		}
		require.NoError(t, clientSide.Close("done"))
		assert.Zero(t, time.Since(start))
		assert.True(t, clientEnd.isClosed())

		synctest.Wait()
		assert.Len(t, received(serverSide), queueLimit)
		requireGoodbye(t, closeError(serverSide), "done")
	})
}

func TestCloggedSocketHoldsUpNeitherSendNorClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clientSide, _, clientEnd := connectPipe(t)
		clientEnd.writesBlock.Store(true)
		start := time.Now()
		for range 4 * queueLimit {
			require.NoError(t, clientSide.Send([]byte("stuck")))
		}
		require.NoError(t, clientSide.Close(""))
		assert.Equal(t, closeWait, time.Since(start))
		time.Sleep(flushTimeout)
		assert.True(t, clientEnd.isClosed())
	})
}

func TestClientFreesItsSocketWhenToldGoodbye(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clientSide, serverSide, clientEnd := connectPipe(t)
		require.NoError(t, serverSide.Close("kicked"))
		time.Sleep(time.Second)
		requireGoodbye(t, closeError(clientSide), "kicked")
		assert.True(t, clientEnd.isClosed())
	})
}

func TestBrokenSocketTimesOutWithoutSpinning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clientSide, _, clientEnd := connectPipe(t)
		clientEnd.readsFail.Store(true)
		time.Sleep(2 * defaultTimeout) // a spinning reader would stop this clock
		assert.ErrorIs(t, closeError(clientSide), transport.ErrClosed)
		assert.True(t, clientEnd.isClosed())
	})
}
