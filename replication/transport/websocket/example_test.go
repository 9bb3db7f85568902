//go:build !js

package websocket_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/oyako-net/oyako/replication/transport/websocket"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	listener, err := websocket.NewListener(nil)
	check(err)
	site := httptest.NewServer(listener) // or any path of the game's own HTTP server
	defer site.Close()

	conn, err := websocket.Dial(context.Background(), site.URL, nil)
	check(err)

	fmt.Println("connected over", conn.Info().Transport)
	check(conn.Close("quit"))
	check(listener.Close())
	// Output: connected over websocket
}
