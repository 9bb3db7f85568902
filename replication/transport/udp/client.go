package udp

import (
	"bytes"
	"cmp"
	"crypto/ecdh"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// A client is a dialer's side of the protocol, without socket or clock. It says
// hello until it has a connection or an error.
type client struct {
	limits
	pinned  *ecdh.PublicKey
	outbox  *outbox
	hellos  *plaintextSender
	settled chan struct{} // closed once conn or err is set, after which neither changes

	mu        sync.Mutex
	servers   []netip.AddrPort // the server's addresses, until one of them replies
	initiator initiator
	hello     hello
	helloAt   time.Time // when it was last sent
	lastReply kind      // explains a dial that gives up
	conn      *conn
	err       error
}

func newClient(opts *DialOptions) (*client, error) {
	opts = cmp.Or(opts, &DialOptions{})
	limits, err := newLimits(opts.MTU, opts.Timeout)
	if err != nil {
		return nil, err
	}
	if opts.ServerKey != nil && opts.ServerKey.Curve() != ecdh.X25519() {
		return nil, errors.New("the server key is not an X25519 key: make it with ecdh.X25519")
	}
	outbox := newOutbox()
	c := &client{
		limits:    limits,
		pinned:    opts.ServerKey,
		outbox:    outbox,
		hellos:    newPlaintextSender(outbox, 2*maxServerAddresses),
		settled:   make(chan struct{}),
		initiator: newInitiator(limits.mtu),
		hello:     hello{version: version},
	}
	_, c.hello.offer, err = c.initiator.start()
	return c, err
}

// start says the first hello. It comes before any other call.
func (c *client) start(now time.Time, servers []netip.AddrPort) {
	c.servers = servers
	c.sayHello(now)
}

func (c *client) sayHello(now time.Time) {
	c.helloAt = now
	for _, server := range c.servers {
		c.hellos.send(route{remote: server}, c.hello.bytes())
	}
}

func (c *client) receive(now time.Time, from route, datagram []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		if h, ok := parseHeader(datagram); ok {
			c.conn.receive(now, from, h, datagram)
		}
	} else if r, ok := parseReply(datagram); ok && c.err == nil && r.echo == c.hello.offer.echo() {
		c.receiveReply(now, from, r)
	}
}

func (c *client) receiveReply(now time.Time, from route, r reply) {
	// A server with several addresses may reply from one that was not dialled.
	if slices.Contains(c.servers, from.remote) {
		c.servers = []netip.AddrPort{from.remote}
	}
	c.lastReply = r.kind
	switch r.kind {
	case kindMismatch:
		// A hello that was damaged on its way names a version that is not ours.
		if ours, theirs := r.body[0], r.body[1]; ours == c.hello.version {
			c.settle(nil, fmt.Errorf("%w: it speaks %d and this client %d; update the older one", ErrVersion, theirs, ours))
		}
	case kindRetry:
		first := c.hello.cookie == cookie{}
		c.hello.cookie = cookie(r.body)
		// Later cookies wait for the timer, or a server that rejects each would start a rally.
		if first {
			c.sayHello(now)
		}
	case kindWelcome:
		c.receiveWelcome(now, r.body)
	}
}

func (c *client) receiveWelcome(now time.Time, answer []byte) {
	session, serverKey, err := c.initiator.finish(answer)
	if err != nil {
		return // forged or damaged: the real one may still come
	}
	if c.pinned != nil && !bytes.Equal(serverKey, c.pinned.Bytes()) {
		c.settle(nil, fmt.Errorf("%w: it has %x, not %x; check the address and DialOptions.ServerKey",
			ErrServerKey, serverKey, c.pinned.Bytes()))
		return
	}
	conn := newConn(now, c.outbox, session, route{remote: c.servers[0]}, c.timeout)
	conn.tick(now) // the first ping, which finishes the handshake for the server
	c.settle(conn, nil)
}

func (c *client) settle(conn *conn, err error) {
	c.conn, c.err = conn, err
	c.initiator = initiator{} // with the ephemeral key, recorded traffic could be read
	close(c.settled)
}

func (c *client) tick(now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		return c.conn.tick(now)
	}
	if c.err == nil && now.Sub(c.helloAt) >= resendInterval {
		c.sayHello(now)
	}
	return c.err == nil
}

// giveUp fails the handshake, unless it has just settled.
func (c *client) giveUp(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil || c.err != nil {
		return
	}
	why := "the server replied, but the handshake did not finish; try again"
	switch c.lastReply {
	case 0:
		why = "no reply; check the address, that the server runs, and that no firewall blocks UDP"
	case kindBusy:
		why = "the server has too many connections waiting; try again later"
	}
	c.settle(nil, fmt.Errorf("%w: %s", cause, why))
}

func (c *client) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		c.conn.hangUp("")
	}
}
