package udp

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flynn/noise"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWireFormat(t *testing.T) {
	h := hello{version: version, offer: offer{0xaa, 32: 0x04, 33: 0xb0}, cookie: cookie{0xcc}}
	zeros := func(n int) string { return strings.Repeat("00", n) }
	for want, got := range map[string][]byte{
		"01 6f79616b6f 01 aa" + zeros(31) + "04b0 cc" + zeros(15+54): h.bytes(),

		"02 aa00000000000000 0901":           reply{kindMismatch, h.offer.echo(), []byte{9, 1}}.append(nil),
		"03 aa00000000000000 cc" + zeros(15): reply{kindRetry, h.offer.echo(), h.cookie[:]}.append(nil),
		"04 aa00000000000000":                reply{kindBusy, h.offer.echo(), nil}.append(nil),
		"01020304 01fc":                      terms{0x01020304, 508}.bytes(),
		"06 01020304 b1b2b3":                 header{kindData, 0x01020304, 0xb0b1b2b3}.append(nil),
		"05 07 08 09":                        {byte(kindWelcome), byte(kindPing), byte(kindPong), byte(kindGoodbye)},
	} {
		assert.Equal(t, strings.ReplaceAll(want, " ", ""), hex.EncodeToString(got))
	}
}

func TestSealedBodyIsANoiseTransportMessage(t *testing.T) {
	key := [keySize]byte{1, 2, 3}
	s, err := newSession(terms{7, 1200}, key, key)
	require.NoError(t, err)
	const sequence = 0x0102030405060708
	s.next = sequence
	datagram := s.seal(nil, kindData, []byte("hello"))
	want := noise.CipherChaChaPoly.Cipher(key).Encrypt(nil, sequence, datagram[:headerSize], []byte("hello"))
	assert.Equal(t, want, datagram[headerSize:])
}

// seedWithTraffic adds one datagram of every kind to the corpus.
func seedWithTraffic(f *testing.F) {
	n := newNetwork(f, nil)
	h, far := n.connect(nil)
	n.requireWorks(h, far)
	require.NoError(f, far.Close("bye"))
	n.flush()
	for _, flight := range n.log {
		f.Add(flight.data)
	}
	f.Add(reply{kind: kindBusy}.append(nil))
	f.Add(reply{kind: kindMismatch, body: []byte{1, 2}}.append(nil))
	f.Add(append(preamble(2), "12345678"...))
	f.Add(terms{1, 1200}.bytes())
}

// Whatever a parser takes must be written back as the same bytes.
func FuzzParsers(f *testing.F) {
	seedWithTraffic(f)
	f.Fuzz(func(t *testing.T, b []byte) {
		if h, ok := parseHello(b); ok && h.version == version {
			require.Equal(t, b, h.bytes())
		} else if ok {
			require.Equal(t, b[:preambleSize+echoSize], h.bytes()[:preambleSize+echoSize])
		}
		if r, ok := parseReply(b); ok {
			require.Equal(t, b, r.append(nil))
		}
		if terms, ok := parseTerms(b); ok {
			require.Equal(t, b, terms.bytes())
		}
		if h, ok := parseHeader(b); ok {
			require.Equal(t, b[:headerSize], h.append(nil))
		}
	})
}

// Nothing from a stranger costs the server memory, earns more bytes, or touches a connection.
func FuzzStranger(f *testing.F) {
	seedWithTraffic(f)
	n := newNetwork(f, nil)
	h, far := n.connect(nil)
	f.Fuzz(func(t *testing.T, b []byte) {
		n.tb = t
		if _, sealed := parseHeader(b); sealed {
			b = append(header{kind: kind(b[0]), id: far.session.id}.append(nil)[:5], b[5:]...)
		}
		n.requireHarmless(h, far, func(yield func(flight) bool) {
			_ = yield(flight{hostAddr(50), serverAddr, b}) && yield(flight{serverAddr, h.addr, b})
		})
		for _, f := range drain(n.server.outbox, serverAddr) {
			require.LessOrEqual(t, len(f.data), len(b))
		}
	})
}

// No reply connects a client, unless it was made for that client's key.
func FuzzDialer(f *testing.F) {
	seedWithTraffic(f)
	f.Fuzz(func(t *testing.T, b []byte) {
		n := newNetwork(t, nil)
		h := n.dial(nil)
		b = bytes.Clone(b)
		if len(b) > 0 {
			copy(b[1:], h.hello.offer[:echoSize])
		}
		n.deliver(flight{serverAddr, h.addr, b})
		require.Nil(t, h.conn)
		if h.err != nil {
			require.ErrorIs(t, h.err, ErrVersion)
			return
		}
		n.run(resendInterval)
		n.requireWorks(h, n.accept())
	})
}

// A client with the keys may seal anything, and only data reaches the game.
func FuzzSealedBody(f *testing.F) {
	for k := kindData; k <= kindGoodbye; k++ {
		f.Add(byte(k), []byte("8 bytes."), true)
	}
	f.Add(byte(kindGoodbye), []byte("not \xff text"), false)
	f.Fuzz(func(t *testing.T, k byte, body []byte, moved bool) {
		n := newNetwork(t, nil)
		h, far := n.connect(nil)
		from := h.addr
		if moved {
			from = hostAddr(50)
		}
		n.deliver(flight{from, serverAddr, h.conn.session.seal(nil, kind(k), body)})
		n.flush()

		var want []string
		fits := len(body) <= far.Info().MaxPayload
		if kind(k) == kindData && fits {
			want = []string{string(body)}
		}
		require.Equal(t, want, received(far))
		require.Equal(t, kind(k) == kindGoodbye && fits, ended(far) != nil)
		require.Equal(t, h.addr.String(), far.Info().Remote)
		if err := ended(far); err != nil {
			require.True(t, utf8.ValidString(err.Error()))
		}
	})
}
