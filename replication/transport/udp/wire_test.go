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
		"01020304 01fc":                      connParams{0x01020304, 508}.bytes(),
		"06 01020304 b1b2b3":                 header{kindData, 0x01020304, 0xb0b1b2b3}.append(nil),
		"05 07 08 09":                        {byte(kindWelcome), byte(kindPing), byte(kindPong), byte(kindGoodbye)},
	} {
		assert.Equal(t, strings.ReplaceAll(want, " ", ""), hex.EncodeToString(got))
	}
}

func TestSealedBodyIsANoiseTransportMessage(t *testing.T) {
	key := [keySize]byte{1, 2, 3}
	s, err := newCipherState(connParams{7, 1200}, key, key)
	require.NoError(t, err)
	const sequence = 0x0102030405060708
	s.nextSequence = sequence
	datagram := s.seal(nil, kindData, []byte("hello"))
	want := noise.CipherChaChaPoly.Cipher(key).Encrypt(nil, sequence, datagram[:headerSize], []byte("hello"))
	assert.Equal(t, want, datagram[headerSize:])
}

// seedWithTraffic adds one datagram of every kind to the corpus.
func seedWithTraffic(f *testing.F) {
	n := newNetwork(f, nil)
	h, serverSide := n.connect(nil)
	n.requireWorks(h, serverSide)
	require.NoError(f, serverSide.Close("bye"))
	n.flush()
	for _, sent := range n.log {
		f.Add(sent.data)
	}
	f.Add(reply{kind: kindBusy}.append(nil))
	f.Add(reply{kind: kindMismatch, body: []byte{1, 2}}.append(nil))
	f.Add(append(preamble(2), "12345678"...))
	f.Add(connParams{1, 1200}.bytes())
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
		if params, ok := parseConnParams(b); ok {
			require.Equal(t, b, params.bytes())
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
	h, serverSide := n.connect(nil)
	f.Fuzz(func(t *testing.T, b []byte) {
		n.tb = t
		if _, sealed := parseHeader(b); sealed {
			b = append(header{kind: datagramKind(b[0]), id: serverSide.cipher.id}.append(nil)[:5], b[5:]...)
		}
		n.requireHarmless(h, serverSide, func(yield func(sentDatagram) bool) {
			_ = yield(sentDatagram{hostAddr(50), serverAddr, b}) && yield(sentDatagram{serverAddr, h.addr, b})
		})
		for _, f := range drain(n.server.scheduler, serverAddr) {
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
		n.deliver(sentDatagram{serverAddr, h.addr, b})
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
		h, serverSide := n.connect(nil)
		from := h.addr
		if moved {
			from = hostAddr(50)
		}
		n.deliver(sentDatagram{from, serverAddr, h.conn.cipher.seal(nil, datagramKind(k), body)})
		n.flush()

		var want []string
		fits := len(body) <= serverSide.Info().MaxPayload
		if datagramKind(k) == kindData && fits {
			want = []string{string(body)}
		}
		require.Equal(t, want, received(serverSide))
		require.Equal(t, datagramKind(k) == kindGoodbye && fits, closeError(serverSide) != nil)
		require.Equal(t, h.addr.String(), serverSide.Info().Remote)
		if err := closeError(serverSide); err != nil {
			require.True(t, utf8.ValidString(err.Error()))
		}
	})
}
