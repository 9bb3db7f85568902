package udp

import (
	"bytes"
	"cmp"
	"crypto/ecdh"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// A client is the dialing [endpoint]. It resends its hello until it has a connection or an error.
// It uses no socket and reads no clock.
type client struct {
	commonOptions
	pinnedKey     *ecdh.PublicKey // nil accepts any server
	scheduler     *sendScheduler
	hellos        *handshakeSender
	handshakeDone chan struct{} // closed once conn or err is set, after which neither changes

	mu          sync.Mutex
	servers     []netip.AddrPort // the server's addresses, until one of them replies
	initiator   initiator
	hello       hello
	helloSentAt time.Time    // when hello was last sent
	lastReply   datagramKind // for the error of a dial that times out; 0 if none came
	conn        *conn
	err         error
}

func newClient(opts *DialOptions) (*client, error) {
	opts = cmp.Or(opts, &DialOptions{})
	common, err := newCommonOptions(opts.MTU, opts.Timeout)
	if err != nil {
		return nil, err
	}
	if opts.ServerKey != nil && opts.ServerKey.Curve() != ecdh.X25519() {
		return nil, errors.New("the server key is not an X25519 key: make it with ecdh.X25519")
	}
	scheduler := newSendScheduler()
	c := &client{
		commonOptions: common,
		pinnedKey:     opts.ServerKey,
		scheduler:     scheduler,
		hellos:        &handshakeSender{scheduler: scheduler, capacity: 2 * maxServerAddresses},
		handshakeDone: make(chan struct{}),
		initiator:     initiator{mtu: common.mtu},
		hello:         hello{version: version},
	}
	rand.Read(c.initiator.ephemeral[:])
	_, c.hello.offer, err = c.initiator.start()
	return c, err
}

// start sends the first hello. It must precede every other call.
func (c *client) start(now time.Time, servers []netip.AddrPort) {
	c.servers = servers
	c.sendHello(now)
}

func (c *client) sendHello(now time.Time) {
	c.helloSentAt = now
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
			c.endHandshake(nil, fmt.Errorf("%w: it speaks %d and this client %d; update the older one", ErrVersion, theirs, ours))
		}
	case kindRetry:
		first := c.hello.cookie == cookie{}
		c.hello.cookie = cookie(r.body)
		// Later cookies wait for the resend timer. Otherwise a server that rejects every one would cause a tight loop.
		if first {
			c.sendHello(now)
		}
	case kindWelcome:
		c.receiveWelcome(now, r.body)
	}
}

func (c *client) receiveWelcome(now time.Time, answer []byte) {
	cipher, serverKey, err := c.initiator.finish(answer)
	if err != nil {
		return // forged or damaged: the real one may still come
	}
	if c.pinnedKey != nil && !bytes.Equal(serverKey, c.pinnedKey.Bytes()) {
		c.endHandshake(nil, fmt.Errorf("%w: it has %x, not %x; check the address and DialOptions.ServerKey",
			ErrServerKey, serverKey, c.pinnedKey.Bytes()))
		return
	}
	conn := newConn(now, c.scheduler, cipher, route{remote: c.servers[0]}, c.timeout)
	conn.runTimers(now) // the first ping, which finishes the handshake for the server
	c.endHandshake(conn, nil)
}

func (c *client) endHandshake(conn *conn, err error) {
	c.conn, c.err = conn, err
	c.initiator = initiator{} // forget the ephemeral key, which could decrypt recorded traffic
	close(c.handshakeDone)
}

func (c *client) runTimers(now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		return c.conn.runTimers(now)
	}
	if c.err == nil && now.Sub(c.helloSentAt) >= resendInterval {
		c.sendHello(now)
	}
	return c.err == nil
}

// failHandshake ends the handshake with an error, unless it has already ended.
func (c *client) failHandshake(cause error) {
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
	c.endHandshake(nil, fmt.Errorf("%w: %s", cause, why))
}

func (c *client) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		c.conn.closeNow("")
	}
}
