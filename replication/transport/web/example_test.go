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

func Example() {
	listener, err := web.Listen("127.0.0.1:0", nil)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/play", listener)
	site := httptest.NewServer(mux)

	// In a browser, "/play" is enough.
	conn, err := web.Dial(context.Background(), site.URL+"/play", &web.DialOptions{Transport: web.WebTransport})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conn.Info().Transport)

	site.Close()
	if err := listener.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: webtransport
}
