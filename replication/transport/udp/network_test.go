package udp

import (
	"bytes"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

var serverAddr = netip.MustParseAddrPort("192.0.2.1:7777")

// hostAddr is the nth of many distinct addresses. No socket ever sees one.
func hostAddr(n int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}), 5000)
}

// A network joins one server and its clients in memory, on virtual time.
type network struct {
	tb     testing.TB
	now    time.Time
	server *server
	hosts  []*host
	// copies says how often a datagram arrives. If nil, each arrives once.
	copies func(sentDatagram) int
	// log holds every datagram sent, whether or not it arrived.
	log []sentDatagram
}

// A host is a client and its address.
type host struct {
	*client
	addr netip.AddrPort
}

// A sentDatagram is a datagram with its source and destination.
type sentDatagram struct {
	from, to netip.AddrPort
	data     []byte
}

func (f sentDatagram) kind() datagramKind { return datagramKind(f.data[0]) }

func loseAll(sentDatagram) int { return 0 }

func newNetwork(tb testing.TB, opts *ListenOptions) *network {
	n := &network{tb: tb, now: time.Unix(1_700_000_000, 0)}
	n.restart(opts)
	return n
}

func (n *network) restart(opts *ListenOptions) {
	var err error
	n.server, err = newServer(opts)
	require.NoError(n.tb, err)
}

// dial starts a client, whose first hello leaves with the next flush.
func (n *network) dial(opts *DialOptions) *host {
	c, err := newClient(opts)
	require.NoError(n.tb, err)
	c.start(n.now, []netip.AddrPort{serverAddr})
	h := &host{c, hostAddr(len(n.hosts))}
	n.hosts = append(n.hosts, h)
	return h
}

// connect returns a client and the server's side of its connection.
func (n *network) connect(opts *DialOptions) (*host, *conn) {
	n.tb.Helper()
	h := n.dial(opts)
	n.flush()
	require.NoError(n.tb, h.err)
	return h, n.accept()
}

func (n *network) accept() *conn {
	n.tb.Helper()
	require.NotEmpty(n.tb, n.server.backlog.ready)
	return <-n.server.backlog.ready
}

// drain takes what a scheduler has to send.
func drain(o *sendScheduler, from netip.AddrPort) (sent []sentDatagram) {
	for {
		var batch [1]packet
		if o.fill(batch[:]) == 0 {
			return sent
		}
		sent = append(sent, sentDatagram{from, batch[0].route.remote, batch[0].data})
	}
}

// flush carries datagrams, taking no time, until nobody has more to send.
func (n *network) flush() {
	for {
		sent := drain(n.server.scheduler, serverAddr)
		for _, h := range n.hosts {
			sent = append(sent, drain(h.scheduler, h.addr)...)
		}
		if len(sent) == 0 {
			return
		}
		n.log = append(n.log, sent...)
		for _, f := range sent {
			copies := 1
			if n.copies != nil {
				copies = n.copies(f)
			}
			for range copies {
				n.deliver(f)
			}
		}
	}
}

func (n *network) deliver(f sentDatagram) {
	if f.to == serverAddr {
		n.server.receive(n.now, route{remote: f.from}, bytes.Clone(f.data))
	}
	for _, h := range n.hosts {
		if f.to == h.addr {
			h.receive(n.now, route{remote: f.from}, bytes.Clone(f.data))
		}
	}
}

func (n *network) run(d time.Duration) {
	n.flush()
	for range d / timerInterval {
		n.now = n.now.Add(timerInterval)
		n.server.runTimers(n.now)
		for _, h := range n.hosts {
			h.runTimers(n.now)
		}
		n.flush()
	}
}

// intercept returns the datagram that carries text, which does not arrive.
func (n *network) intercept(from *conn, text string) sentDatagram {
	n.tb.Helper()
	defer func(copies func(sentDatagram) int) { n.copies = copies }(n.copies)
	n.copies = loseAll
	require.NoError(n.tb, from.Send([]byte(text)))
	n.flush()
	return n.log[len(n.log)-1]
}

func (n *network) logged(k datagramKind) []sentDatagram {
	return slices.DeleteFunc(slices.Clone(n.log), func(f sentDatagram) bool { return f.kind() != k })
}

// requireWorks checks that a datagram crosses each way, and that no other was waiting.
func (n *network) requireWorks(h *host, serverSide *conn) {
	n.tb.Helper()
	require.NoError(n.tb, h.conn.Send([]byte("up")))
	require.NoError(n.tb, serverSide.Send([]byte("down")))
	n.flush()
	require.Equal(n.tb, []string{"up"}, received(serverSide))
	require.Equal(n.tb, []string{"down"}, received(h.conn))
}

func received(c transport.Conn) (texts []string) {
	for b, _ := c.Receive(); b != nil; b, _ = c.Receive() {
		texts = append(texts, string(b))
	}
	return texts
}

// closeError returns why a connection with nothing left to read has ended, or nil.
func closeError(c transport.Conn) error {
	_, err := c.Receive()
	return err
}
