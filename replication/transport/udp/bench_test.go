package udp

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

// One datagram each way through queues and cipher, with no socket.
func BenchmarkExchange(b *testing.B) {
	for _, size := range []int{100, 1176} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			n := newNetwork(b, nil)
			h, serverSide := n.connect(nil)
			exchange := exchanger(n, h, serverSide, size)
			b.SetBytes(int64(exchange()))
			b.ReportAllocs()
			for b.Loop() {
				exchange()
			}
		})
	}
}

// The server's share of a handshake.
func BenchmarkKeyExchange(b *testing.B) {
	key, o := newNetwork(b, nil).server.key, numberedHello(1).offer
	for b.Loop() {
		_, _, err := respond(key, o, connParams{1, 1200})
		require.NoError(b, err)
	}
}

// One round: each of 1,000 clients sends 100 bytes and is sent 1,000, over
// loopback. The clients' own work is included.
func BenchmarkThousandClients(b *testing.B) {
	l := mustListen(b, "127.0.0.1:0")
	var clientSide, serverSide []transport.Conn
	for range 1000 {
		clientSide = append(clientSide, mustDial(b, l.Addr().String(), nil))
		serverSide = append(serverSide, awaitConn(b, l))
	}
	payload, lost := make([]byte, 1000), 0
	carry := func(from, to []transport.Conn, size int) {
		for _, c := range from {
			if err := c.Send(payload[:size]); err != nil {
				b.Fatal(err)
			}
		}
		deadline := time.Now().Add(time.Second)
		for _, c := range to {
			for got, _ := c.Receive(); got == nil; got, _ = c.Receive() {
				if time.Now().After(deadline) {
					lost++
					break
				}
				runtime.Gosched()
			}
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		carry(clientSide, serverSide, 100)
		carry(serverSide, clientSide, 1000)
	}
	b.ReportMetric(float64(lost), "lost")
}
