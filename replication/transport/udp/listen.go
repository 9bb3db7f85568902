package udp

import (
	"crypto/ecdh"
	"errors"
	"fmt"
	"net"
	"runtime"

	"github.com/oyako-net/oyako/replication/transport"
)

// serverBufferBytes is asked of the system for each direction, to hold one tick's
// datagrams for a few thousand clients.
const serverBufferBytes = 4 << 20

// maxWriters is the most goroutines that share a listener's writing. One sends about 150,000 datagrams a second.
const maxWriters = 4

var errListenerClosed = fmt.Errorf("udp: listener: %w", transport.ErrClosed)

// Listener accepts connections on one UDP socket. It is safe from any goroutine.
type Listener struct {
	addr   net.Addr
	server *server
	loop   *socketLoop
}

var _ transport.Listener = (*Listener)(nil)

// Listen opens addr, a "host:port". With no host, as in ":7777", it listens on
// every IPv4 and IPv6 address; with port 0 the system picks one. opts may be nil.
func Listen(addr string, opts *ListenOptions) (*Listener, error) {
	l, err := listen(addr, opts, min(runtime.GOMAXPROCS(0), maxWriters))
	if err != nil {
		return nil, fmt.Errorf("udp: listen on %s: %w", addr, err)
	}
	return l, nil
}

func listen(addr string, opts *ListenOptions, writerCount int) (*Listener, error) {
	s, err := newServer(opts)
	if err != nil {
		return nil, err
	}
	local, err := net.ResolveUDPAddr("udp", addr)
	if err != nil {
		return nil, err
	}
	c, err := net.ListenUDP("udp", local)
	if err != nil {
		return nil, err
	}
	// Smaller buffers only lose more of a burst.
	_ = c.SetReadBuffer(serverBufferBytes)
	_ = c.SetWriteBuffer(serverBufferBytes)
	sockets, err := newServerSockets(c, s.mtu, writerCount)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	writers := []*writer{startWriter(sockets[0], s.scheduler)}
	for _, socket := range sockets[1:] {
		scheduler := newSendScheduler()
		s.schedulers = append(s.schedulers, scheduler)
		writers = append(writers, startWriter(socket, scheduler))
	}
	return &Listener{c.LocalAddr(), s, startSocketLoop(s, writers...)}, nil
}

// Addr is the address that the listener is bound to, a [*net.UDPAddr].
func (l *Listener) Addr() net.Addr { return l.addr }

// PublicKey is the identity that clients can pin with [DialOptions.ServerKey].
func (l *Listener) PublicKey() *ecdh.PublicKey { return l.server.key.PublicKey() }

// Accept returns the next new connection, or nil if none is waiting. It never
// blocks. After Close the error matches [transport.ErrClosed].
func (l *Listener) Accept() (transport.Conn, error) {
	if l.loop.stopping.Load() {
		return nil, errListenerClosed
	}
	select {
	case c := <-l.server.backlog.ready:
		return c, nil
	default:
		return nil, nil
	}
}

// Flush waits until the system has been handed every datagram that was sent before
// the call. Datagrams are sent without it too; it is for measuring a tick with its writes.
func (l *Listener) Flush() { l.loop.flush() }

// Close sends what is queued, says goodbye on every connection, and frees the
// port. It waits for no client. Closing twice does nothing.
func (l *Listener) Close() error {
	l.loop.stop()
	<-l.loop.done
	return l.loop.closeErr
}
