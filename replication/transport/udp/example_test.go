package udp_test

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"fmt"
	"log"

	"github.com/oyako-net/oyako/replication/transport/udp"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()

	listener, err := udp.Listen("127.0.0.1:0", nil) // ":7777" is that port on every IPv4 and IPv6 address
	check(err)
	conn, err := udp.Dial(ctx, listener.Addr().String(), nil) // blocks for two round trips
	check(err)

	fmt.Println(conn.Info().MaxPayload, "bytes a datagram")
	check(conn.Close("quit"))
	check(listener.Close())
	// Output: 1176 bytes a datagram
}

// A server with a lasting key, and a client that believes no other.
func Example_pinnedKey() {
	ctx, address := context.Background(), "127.0.0.1:0"

	key, err := ecdh.X25519().GenerateKey(rand.Reader) // once; store key.Bytes(), and read it with NewPrivateKey
	check(err)
	listener, err := udp.Listen(address, &udp.ListenOptions{Key: key})
	check(err)
	conn, err := udp.Dial(ctx, listener.Addr().String(), &udp.DialOptions{ServerKey: key.PublicKey()})
	check(err)

	fmt.Println("connected over", conn.Info().Transport)
	check(conn.Close("quit"))
	check(listener.Close())
	// Output: connected over udp
}
