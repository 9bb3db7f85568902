//go:build !js

package webtransport_test

import (
	"context"
	"fmt"
	"log"

	"github.com/oyako-net/oyako/replication/transport/webtransport"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	listener, err := webtransport.Listen("127.0.0.1:0", nil)
	check(err)

	// Clients must learn the hashes by a way that they trust, such as the game's https page.
	opts := &webtransport.DialOptions{CertificateHashes: listener.CertificateHashes()}
	conn, err := webtransport.Dial(context.Background(), "https://"+listener.Addr().String(), opts)
	check(err)

	fmt.Println("connected over", conn.Info().Transport)
	check(conn.Close("quit"))
	check(listener.Close())
	// Output: connected over webtransport
}
