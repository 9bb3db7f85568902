package udp

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/binary"
	mathrand "math/rand/v2"
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newKey(t *testing.T) *ecdh.PrivateKey {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	require.NoError(t, err)
	return key
}

// numberedHello is one of many distinct hellos that cost no key generation.
func numberedHello(n int) hello {
	h := hello{version: version}
	binary.BigEndian.PutUint32(h.offer[:], uint32(n))
	h.offer[10] = 0x55 // not a point of low order
	binary.BigEndian.PutUint16(h.offer[keySize:], 1200)
	return h
}

// sendHello gives the server one hello, and returns its only reply.
func (n *network) sendHello(from netip.AddrPort, h hello) reply {
	datagram := h.bytes()
	n.server.receive(n.now, route{remote: from}, datagram)
	sent := drain(n.server.scheduler, serverAddr)
	if len(sent) != 1 || sent[0].to != from || len(sent[0].data) > len(datagram) {
		n.tb.Fatalf("want one reply to %v, no larger than the hello; got %v", from, sent)
	}
	r, _ := parseReply(sent[0].data)
	return r
}

// withCookie returns the hello with the cookie that the server gives for it.
func (n *network) withCookie(from netip.AddrPort, h hello) hello {
	h.cookie = cookie(n.sendHello(from, h).body)
	return h
}

func TestHandshakeTakesTwoRoundTrips(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	var kinds []datagramKind
	for _, f := range n.log {
		kinds = append(kinds, f.kind())
	}
	assert.Equal(t, []datagramKind{kindHello, kindRetry, kindHello, kindWelcome, kindPing, kindPong}, kinds)
	assert.Zero(t, h.initiator, "the ephemeral key is forgotten")
	n.requireWorks(h, serverSide)
}

func TestHandshakeSurvivesLossAndDuplication(t *testing.T) {
	for seed := range uint64(30) {
		n, random := newNetwork(t, nil), mathrand.New(mathrand.NewPCG(seed, 0))
		n.copies = func(sentDatagram) int { return [...]int{0, 0, 1, 2, 3}[random.IntN(5)] }
		h := n.dial(nil)
		n.run(9 * time.Second)

		require.NotNil(t, h.conn, "seed %d", seed)
		require.Len(t, n.server.byID, 1)
		n.copies = nil
		n.requireWorks(h, n.accept())
		assert.Empty(t, n.server.backlog.ready)
	}
}

func TestPinnedKey(t *testing.T) {
	key := newKey(t)
	n := newNetwork(t, &ListenOptions{Key: key})
	n.requireWorks(n.connect(&DialOptions{ServerKey: key.PublicKey()}))

	n.restart(nil)
	n.hosts, n.log = nil, nil
	h := n.dial(&DialOptions{ServerKey: key.PublicKey()})
	n.run(time.Second)
	assert.ErrorIs(t, h.err, ErrServerKey)
	assert.Len(t, n.log, 4, "the impostor hears nothing after its welcome")
}

func TestAnotherVersionIsRefusedByName(t *testing.T) {
	n := newNetwork(t, nil)
	h := n.dial(nil)
	drain(h.scheduler, h.addr)
	h.hello.version = 9
	n.run(resendInterval)
	assert.ErrorIs(t, h.err, ErrVersion)
	assert.ErrorContains(t, h.err, "it speaks 1 and this client 9")
	assert.Empty(t, n.server.byID)
}

func TestShortestHelloOfAnotherVersionIsNotAmplified(t *testing.T) {
	n := newNetwork(t, nil)
	shortest := append(preamble(9), "12345678"...)
	n.deliver(sentDatagram{hostAddr(1), serverAddr, shortest})
	n.flush()
	require.Len(t, n.logged(kindMismatch), 1)
	assert.LessOrEqual(t, len(n.log[0].data), len(shortest))
}

func TestBothSidesUseTheSmallerMTU(t *testing.T) {
	for _, tc := range []struct{ server, client, want int }{{0, 0, 1200}, {508, 0, 508}, {0, 576, 576}, {1400, 0, 1200}, {9000, 9000, 9000}} {
		n := newNetwork(t, &ListenOptions{MTU: tc.server})
		h, serverSide := n.connect(&DialOptions{MTU: tc.client})
		for from, to := range map[*conn]*conn{h.conn: serverSide, serverSide: h.conn} {
			full := string(make([]byte, from.Info().MaxPayload))
			f := n.intercept(from, full)
			assert.Len(t, f.data, tc.want)
			n.deliver(f)
			assert.Equal(t, []string{full}, received(to))
		}
	}
}

func TestCookieIsBoundToAddressOfferTimeAndListener(t *testing.T) {
	key := newKey(t)
	n, from := newNetwork(t, &ListenOptions{Key: key}), hostAddr(1)
	h := n.withCookie(from, numberedHello(1))
	other := numberedHello(2)
	other.cookie = h.cookie

	assert.Equal(t, kindRetry, n.sendHello(hostAddr(2), h).kind)
	assert.Equal(t, kindRetry, n.sendHello(netip.AddrPortFrom(from.Addr(), 1), h).kind)
	assert.Equal(t, kindRetry, n.sendHello(from, other).kind)
	assert.Empty(t, n.server.byID)

	n.now = n.now.Add(cookiePeriod)
	assert.Equal(t, kindWelcome, n.sendHello(from, h).kind)
	n.now = n.now.Add(cookiePeriod)
	assert.Equal(t, kindRetry, n.sendHello(from, h).kind)

	h = n.withCookie(from, numberedHello(1))
	n.restart(&ListenOptions{Key: key})
	assert.Equal(t, kindRetry, n.sendHello(from, h).kind)
}

func TestOfferWithALowOrderKeyHoldsNoPlace(t *testing.T) {
	n, h := newNetwork(t, nil), numberedHello(0)
	clear(h.offer[:keySize])
	assert.Equal(t, kindBusy, n.sendHello(hostAddr(1), n.withCookie(hostAddr(1), h)).kind)
	assert.Zero(t, n.server.backlog.pending)
}

func TestFullBacklogMakesClientsWait(t *testing.T) {
	n := newNetwork(t, &ListenOptions{Backlog: 2})
	n.dial(nil)
	n.dial(nil)
	patient, hasty := n.dial(nil), n.dial(nil)
	n.run(time.Second)
	assert.Len(t, n.server.byID, 2)
	assert.Nil(t, patient.conn)

	hasty.failHandshake(context.DeadlineExceeded)
	assert.ErrorContains(t, hasty.err, "too many connections waiting")

	n.accept()
	n.accept()
	n.run(resendInterval)
	n.requireWorks(patient, n.accept())
}

func TestOneSourceCannotFillTheBacklog(t *testing.T) {
	n := newNetwork(t, &ListenOptions{Backlog: maxPendingPerSubnet + 1})
	for i := range 2 * maxPendingPerSubnet {
		n.now = n.now.Add(10 * time.Millisecond)
		from := netip.AddrPortFrom(netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 15: byte(i)}), 5000)
		n.sendHello(from, n.withCookie(from, numberedHello(i)))
	}
	assert.Len(t, n.server.byID, maxPendingPerSubnet)
	n.requireWorks(n.connect(nil))
}

func TestKeyExchangesArePaced(t *testing.T) {
	n := newNetwork(t, nil)
	for i := range 2 * handshakeBurst {
		n.sendHello(hostAddr(i), n.withCookie(hostAddr(i), numberedHello(i)))
	}
	assert.Len(t, n.server.byID, handshakeBurst)
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestUnfinishedHandshakesLeaveMemoryFlatAndPlayersPlaying(t *testing.T) {
	const handshakes, backlog = 100_000, 50
	for name, proven := range map[string]int{"unproven addresses": 0, "proven addresses": backlog} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, &ListenOptions{Backlog: backlog})
			player, serverSide := n.connect(nil)
			before := liveHeap()
			for i := 1; i <= handshakes; i++ {
				if h := n.withCookie(hostAddr(i), numberedHello(i)); proven > 0 {
					n.sendHello(hostAddr(i), h)
				}
				if i%2000 == 0 {
					n.run(timerInterval)
					n.requireWorks(player, serverSide)
					n.log = nil
				}
			}
			assert.Less(t, liveHeap()-before, (128+2*proven)<<10)
			assert.Len(t, n.server.byID, 1+proven)
			assert.Empty(t, n.server.backlog.ready)

			n.run(defaultTimeout)
			assert.Len(t, n.server.byHello, 1)
			assert.Empty(t, n.server.backlog.bySubnet)
			for _, f := range n.log {
				assert.Contains(t, []netip.AddrPort{serverAddr, player.addr}, f.to)
			}
			n.requireWorks(n.connect(nil))
		})
	}
}

func TestRestartWithTheSameKeyReusesNoNonce(t *testing.T) {
	opts := &ListenOptions{Key: newKey(t)}
	n := newNetwork(t, opts)
	h, before := n.connect(nil)
	old := n.intercept(h.conn, "old")
	recorded, _ := parseHello(n.logged(kindHello)[0].data)

	// The worst case: the very same hello, from the same address.
	n.restart(opts)
	require.Equal(t, kindWelcome, n.sendHello(h.addr, n.withCookie(h.addr, recorded)).kind)
	after := n.server.byHello[helloKey{route{remote: h.addr}, recorded.offer}].conn

	keystreams := map[string]bool{}
	for _, s := range []*cipherState{&before.cipher, &h.conn.cipher, &after.cipher} {
		keystreams[string(s.sealer.Seal(nil, s.nonce(0), make([]byte, 32), nil))] = true
	}
	assert.Len(t, keystreams, 3, "each counts from 0 under a key of its own")

	head, _ := parseHeader(old.data)
	assert.False(t, after.receive(n.now, route{remote: h.addr}, head, old.data))
}
