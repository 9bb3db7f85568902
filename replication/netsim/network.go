package netsim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// What encrypted UDP over IPv4 costs, in bytes.
const (
	encryptionBytes = 24 // counts against the MTU
	headerBytes     = 28
	maxMTU          = 65535 - headerBytes
)

var startTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Network joins one server to its clients, on a clock that only Advance moves.
// The same seed and calls give the same run. Each direction of each connection
// has its own random stream, so traffic on one never changes another's faults.
// A Network is safe for concurrent use.
type Network struct {
	elapsed atomic.Int64 // nanoseconds since startTime

	mu         sync.Mutex // taken before any connPair's
	seeds      *rand.PCG
	conditions Conditions
	mtu        int
	dialed     int
	conns      []*Conn // the server's ends
	backlog    []*Conn // those not yet accepted
	closed     bool
}

// NewNetwork returns a network without connections. It panics if [Conditions.Check] fails.
func NewNetwork(seed uint64, c Conditions) *Network {
	c.mustCheck()
	return &Network{seeds: rand.NewPCG(seed, 0), conditions: c, mtu: transport.DefaultMTU}
}

// Now returns the virtual time.
func (n *Network) Now() time.Time { return startTime.Add(time.Duration(n.elapsed.Load())) }

// Advance moves the virtual time on by d. It panics if d is negative.
func (n *Network) Advance(d time.Duration) {
	if d < 0 {
		panic(fmt.Errorf("netsim: cannot advance by %v; time only runs forward", d))
	}
	n.elapsed.Add(int64(d))
}

// SetConditions applies to every connection, later ones too. It panics if [Conditions.Check] fails.
func (n *Network) SetConditions(c Conditions) {
	c.mustCheck()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conditions = c
	for _, conn := range n.conns {
		conn.SetConditions(c)
	}
}

// SetMTU applies to later dials, in place of [transport.DefaultMTU]. It panics
// outside [transport.MinMTU] to 65,507 bytes.
func (n *Network) SetMTU(bytes int) {
	if bytes < transport.MinMTU || bytes > maxMTU {
		panic(outOfRange("the MTU", bytes, fmt.Sprintf("from %d to %d bytes", transport.MinMTU, maxMTU)))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.mtu = bytes
}

// Listener returns the network's one listener.
func (n *Network) Listener() transport.Listener { return (*listener)(n) }

// Dial opens a connection and returns the client's end. The server can accept
// its own at once. If the listener is closed, the connection is broken from the start.
func (n *Network) Dial() *Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialed++

	pair := &connPair{network: n, up: newPath(n.seeds, n.conditions, true), down: newPath(n.seeds, n.conditions, false)}
	client := &Conn{pair: pair, in: &pair.down, out: &pair.up, info: n.info("server")}
	server := &Conn{pair: pair, in: &pair.up, out: &pair.down, info: n.info(fmt.Sprint("client-", n.dialed))}
	if n.closed {
		client.Break()
		return client
	}
	if len(n.conns) == cap(n.conns) { // forget ended connections before growing
		n.conns = slices.DeleteFunc(n.conns, (*Conn).bothEnded)
	}
	n.conns = append(n.conns, server)
	n.backlog = append(n.backlog, server)
	return client
}

func (n *Network) info(remote string) transport.Info {
	return transport.Info{
		Transport:  "netsim",
		Remote:     remote,
		MaxPayload: n.mtu - encryptionBytes,
		Overhead:   encryptionBytes + headerBytes,
	}
}

// listener is a Network as a [transport.Listener].
type listener Network

func (l *listener) Accept() (transport.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, transport.ErrClosed
	}
	if len(l.backlog) == 0 {
		return nil, nil
	}
	conn := l.backlog[0]
	l.backlog = slices.Delete(l.backlog, 0, 1)
	return conn, nil
}

func (l *listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		_ = conn.Close("") // never fails
	}
	l.closed, l.conns, l.backlog = true, nil, nil
	return nil
}
