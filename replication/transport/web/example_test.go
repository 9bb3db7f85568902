//go:build !js

package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/oyako-net/oyako/replication/transport/web"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx, mux := context.Background(), http.NewServeMux()
	site := httptest.NewServer(mux)
	defer site.Close()

	listener, err := web.Listen("127.0.0.1:0", nil) // a UDP address for WebTransport, such as ":8080"
	check(err)
	mux.Handle("/play", listener) // on the game's own HTTP server

	conn, err := web.Dial(ctx, site.URL+"/play", nil) // in a browser, "/play" is enough
	check(err)

	fmt.Println("a datagram of 1,000 bytes fits:", conn.Info().MaxPayload >= 1000)
	check(conn.Close("quit"))
	check(listener.Close())
	// Output: a datagram of 1,000 bytes fits: true
}
