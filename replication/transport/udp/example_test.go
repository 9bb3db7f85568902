package udp_test

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"fmt"
	"log"

	"github.com/oyako-net/oyako/replication/transport/udp"
)

// A server with a lasting key, and a client that believes no other.
func Example_pinnedKey() {
	// Make the key once and store key.Bytes(); ecdh.X25519().NewPrivateKey reads it back.
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		log.Fatal(err)
	}
	listener, err := udp.Listen("127.0.0.1:0", &udp.ListenOptions{Key: key})
	if err != nil {
		log.Fatal(err)
	}

	conn, err := udp.Dial(context.Background(), listener.Addr().String(), &udp.DialOptions{ServerKey: key.PublicKey()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conn.Info().MaxPayload, "bytes a datagram")

	_ = conn.Close("quit")
	_ = listener.Close()
	// Output: 1176 bytes a datagram
}
