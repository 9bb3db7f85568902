//go:build !js

package replication_test

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

// tamperingRelay stands between one client and a server, and returns its address. Before each
// datagram it sends a truncated copy, an altered one and random bytes, and after it an earlier one.
func tamperingRelay(t *testing.T, server netip.AddrPort) string {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	var relay sync.WaitGroup
	t.Cleanup(func() {
		assert.NoError(t, socket.Close())
		relay.Wait()
	})
	relay.Go(func() {
		source, earlier := rand.NewChaCha8([32]byte{}), map[netip.AddrPort][][]byte{}
		random, buffer := rand.New(source), make([]byte, 2048)
		var client netip.AddrPort
		for {
			n, from, err := socket.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			to := client
			if from.Port() != server.Port() {
				client, to = from, server
			}
			whole, altered, noise := bytes.Clone(buffer[:n]), bytes.Clone(buffer[:n]), make([]byte, n)
			altered[random.IntN(n)] ^= 1 << random.IntN(8)
			_, _ = source.Read(noise)
			earlier[to] = append(earlier[to], whole)
			for _, datagram := range [][]byte{whole[:random.IntN(n)], altered, noise, whole, earlier[to][random.IntN(len(earlier[to]))]} {
				_, _ = socket.WriteToUDPAddrPort(datagram, to) // like a loss
			}
		}
	})
	return socket.LocalAddr().String()
}

func TestTamperedDatagramsChangeNothingInAMatch(t *testing.T) {
	v := startSocketMatch(t, nil)
	conn, err := udp.Dial(t.Context(), tamperingRelay(t, netip.MustParseAddrPort(v.udp.Addr().String())), nil)
	require.NoError(t, err)
	c := v.newClient(conn)
	v.clients = append(v.clients, c)
	up, down := logMessages(v.server, v.ordered), logMessages(c, v.ordered)
	v.untilAllWalk()
	sent := 0
	v.until(func(*replication.Client) bool {
		if sent < 100 {
			v.send(v.ordered, c, ecs.ToServer(), sent)
			v.send(v.ordered, v.server, ecs.ToAll(), sent)
			sent++
		}
		return len(up.got) >= 100 && len(down.got) >= 100
	})
	assert.Equal(t, numbersBelow(100), up.got)
	assert.Equal(t, numbersBelow(100), down.got)

	// None of the extra datagrams got past the transport.
	peer, _ := v.server.Peer(c.ID())
	assert.LessOrEqual(t, peer.Stats().Received.Datagrams, c.Stats().Sent.Datagrams)
	assert.LessOrEqual(t, c.Stats().Received.Datagrams, peer.Stats().Sent.Datagrams)
	assert.Equal(t, 1, v.server.World().Len())
}

func TestCoreAndUDPLinkNothingHeavy(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("it needs the go command, which a test that was built on another system lacks")
	}
	deps := func(packages ...string) string {
		out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...).Output()
		require.NoError(t, err)
		return strings.ToLower(string(out))
	}
	core := deps(".", "../ecs", "../systems", "../components", "../codec", "./transport/udp")
	for _, heavy := range []string{"quic", "websocket", "protobuf", "redis", "prometheus", "box2d", "net/http"} {
		assert.NotContains(t, core, heavy)
	}
	assert.Contains(t, deps("./transport/web"), "quic")
}
