package udp

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"fmt"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/oyako-net/oyako/replication/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// waitLimit bounds a wait that only a failing test runs out of.
const waitLimit = 30 * time.Second

// await polls until there is a result or an error.
func await[T any](tb testing.TB, poll func() (T, error), some func(T) bool) (T, error) {
	tb.Helper()
	for deadline := time.Now().Add(waitLimit); ; time.Sleep(200 * time.Microsecond) {
		if v, err := poll(); err != nil || some(v) {
			return v, err
		}
		require.True(tb, time.Now().Before(deadline), "nothing came")
	}
}

func awaitConn(tb testing.TB, l *Listener) transport.Conn {
	tb.Helper()
	c, err := await(tb, l.Accept, func(c transport.Conn) bool { return c != nil })
	require.NoError(tb, err)
	return c
}

func awaitDatagram(tb testing.TB, c transport.Conn) (string, error) {
	tb.Helper()
	b, err := await(tb, c.Receive, func(b []byte) bool { return b != nil })
	return string(b), err
}

func requireCarries(tb testing.TB, from, to transport.Conn, text string) {
	tb.Helper()
	require.NoError(tb, from.Send([]byte(text)))
	got, err := awaitDatagram(tb, to)
	require.NoError(tb, err)
	require.Equal(tb, text, got)
}

func requireGoodbye(tb testing.TB, err error, reason string) {
	tb.Helper()
	var goodbye *transport.GoodbyeError
	require.ErrorAs(tb, err, &goodbye)
	require.Equal(tb, reason, goodbye.Reason)
}

func mustListen(tb testing.TB, addr string) *Listener {
	tb.Helper()
	l, err := Listen(addr, nil)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, l.Close()) })
	return l
}

func mustDial(tb testing.TB, addr string, opts *DialOptions) transport.Conn {
	tb.Helper()
	c, err := Dial(tb.Context(), addr, opts)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, c.Close("")) })
	return c
}

func portOf(a net.Addr) string { return strconv.Itoa(a.(*net.UDPAddr).Port) }

// skipUnlessLocal skips a test on a machine that lacks an address.
func skipUnlessLocal(t *testing.T, host string) {
	t.Helper()
	c, err := net.ListenPacket("udp", net.JoinHostPort(host, "0"))
	if err != nil {
		t.Skip(err)
	}
	require.NoError(t, c.Close())
}

func TestLoopbackCarriesDatagramsAndGoodbyes(t *testing.T) {
	for _, tc := range []struct {
		name, listen, dial string
		overhead           int
	}{
		{"IPv4", "127.0.0.1", "127.0.0.1", 52},
		{"IPv6", "::1", "::1", 72},
		{"IPv4 to dual stack", "", "127.0.0.1", 52},
		{"IPv6 to dual stack", "", "::1", 72},
		{"name", "127.0.0.1", "localhost", 52},
		{"wildcard to IPv6 alone", "::1", "::", 72},
	} {
		t.Run(tc.name, func(t *testing.T) {
			skipUnlessLocal(t, tc.listen)
			skipUnlessLocal(t, tc.dial)
			l := mustListen(t, net.JoinHostPort(tc.listen, "0"))
			clientSide := mustDial(t, net.JoinHostPort(tc.dial, portOf(l.Addr())), &DialOptions{ServerKey: l.PublicKey()})
			serverSide := awaitConn(t, l)

			full := string(make([]byte, clientSide.Info().MaxPayload))
			requireCarries(t, clientSide, serverSide, full)
			requireCarries(t, serverSide, clientSide, full)
			assert.Equal(t, tc.overhead, clientSide.Info().Overhead)
			assert.Equal(t, tc.overhead, serverSide.Info().Overhead)

			require.NoError(t, clientSide.Close("bedtime"))
			_, err := awaitDatagram(t, serverSide)
			requireGoodbye(t, err, "bedtime")
		})
	}
}

func TestClosingTheListenerFlushesAndFreesThePort(t *testing.T) {
	l := mustListen(t, "127.0.0.1:0")
	clientSide := mustDial(t, l.Addr().String(), nil)
	serverSide := awaitConn(t, l)
	unaccepted := mustDial(t, l.Addr().String(), nil)

	require.NoError(t, serverSide.Send([]byte("last words")))
	require.NoError(t, l.Close())

	got, err := awaitDatagram(t, clientSide)
	require.NoError(t, err)
	assert.Equal(t, "last words", got)
	for _, c := range []transport.Conn{clientSide, unaccepted} {
		_, err = awaitDatagram(t, c)
		requireGoodbye(t, err, "the server has stopped")
	}
	assert.ErrorIs(t, serverSide.Send(nil), transport.ErrClosed)
	_, err = l.Accept()
	assert.ErrorIs(t, err, transport.ErrClosed)
	assert.ErrorIs(t, l.loop.socket.Close(), net.ErrClosed)
}

func TestDialRefusesAServerWithAnotherKey(t *testing.T) {
	l, other := mustListen(t, "127.0.0.1:0"), mustListen(t, "127.0.0.1:0")
	c, err := Dial(t.Context(), l.Addr().String(), &DialOptions{ServerKey: other.PublicKey()})
	assert.ErrorIs(t, err, ErrServerKey)
	assert.Nil(t, c)
}

func TestDialEndsWithItsContextOrTimeout(t *testing.T) {
	mute, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, mute.Close()) }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Dial(ctx, mute.LocalAddr().String(), nil)
	assert.ErrorIs(t, err, context.Canceled)
	_, err = Dial(t.Context(), mute.LocalAddr().String(), &DialOptions{Timeout: minTimeout})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestLoopbackCarriesManyClientsAtOnce(t *testing.T) {
	const clients, rounds = 20, 20
	l := mustListen(t, "127.0.0.1:0")
	var clientSide, serverSide []transport.Conn
	for range clients {
		clientSide = append(clientSide, mustDial(t, l.Addr().String(), nil))
		serverSide = append(serverSide, awaitConn(t, l))
	}
	for round := range rounds {
		for _, ends := range [][2][]transport.Conn{{clientSide, serverSide}, {serverSide, clientSide}} {
			for i, c := range ends[0] {
				require.NoError(t, c.Send(fmt.Append(nil, round, i)))
			}
			for i, c := range ends[1] {
				got, err := awaitDatagram(t, c)
				require.NoError(t, err)
				require.Equal(t, fmt.Sprint(round, i), got)
			}
		}
	}
}

func TestLoopbackFloodOfHellosLeavesMemoryFlat(t *testing.T) {
	const inFlight = 50
	hellos := 100_000
	if testing.Short() {
		hellos = 10_000 // each takes several system calls, which are slow under an emulator
	}
	l := mustListen(t, "127.0.0.1:0")
	clientSide, serverSide := mustDial(t, l.Addr().String(), nil), awaitConn(t, l)
	stranger, err := net.Dial("udp", l.Addr().String())
	require.NoError(t, err)
	defer func() { assert.NoError(t, stranger.Close()) }()

	before, buffer := liveHeap(), make([]byte, helloSize)
	for sent := 0; sent < hellos; sent += inFlight {
		require.NoError(t, stranger.SetDeadline(time.Now().Add(waitLimit)))
		for i := range inFlight {
			h := numberedHello(sent + i)
			_, err = stranger.Write(h.bytes())
			require.NoError(t, err)
		}
		if sent%5000 == 0 {
			requireCarries(t, clientSide, serverSide, "up")
			requireCarries(t, serverSide, clientSide, "down")
		}
		for range inFlight {
			_, err = stranger.Read(buffer)
			require.NoError(t, err)
		}
	}
	assert.Less(t, liveHeap()-before, 512<<10)
}

func TestMistakesAreNamed(t *testing.T) {
	p256, err := ecdh.P256().GenerateKey(rand.Reader)
	require.NoError(t, err)
	l := mustListen(t, "127.0.0.1:0")
	taken := l.Addr().String()

	for want, opts := range map[string]*ListenOptions{
		"MTU is 507":       {MTU: 507},
		"MTU is 9001":      {MTU: 9001},
		"timeout is 10ns":  {Timeout: 10},
		"backlog is -1":    {Backlog: -1},
		"not an X25519":    {Key: p256},
		"listen on 127.0.": nil,
	} {
		_, err := Listen(taken, opts)
		assert.ErrorContains(t, err, want)
	}
	for want, opts := range map[string]*DialOptions{
		"MTU is -1":      {MTU: -1},
		"timeout is -1s": {Timeout: -time.Second},
		"not an X25519":  {ServerKey: p256.PublicKey()},
	} {
		_, err := Dial(t.Context(), taken, opts)
		assert.ErrorContains(t, err, want)
	}
	for addr, want := range map[string]string{"127.0.0.1": "missing port", "127.0.0.1:0": "no port", "127.0.0.1:70000": "invalid port"} {
		_, err := Dial(t.Context(), addr, nil)
		assert.ErrorContains(t, err, want)
	}
}
