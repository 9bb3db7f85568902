//go:build !js

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/plain"
)

// serveWeb serves the files of a folder, and at /plain the game, for clients of the open protocol.
func serveWeb(addr, folder string) {
	gateway, err := plain.NewListener(game, nil)
	check(err)
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	setUpServer(srv)
	go func() { check(srv.Run(context.Background(), gateway)) }()

	mux := http.NewServeMux()
	mux.Handle("/plain", gateway)
	mux.Handle("/", http.FileServer(http.Dir(folder)))
	listener, err := net.Listen("tcp", addr)
	check(err)
	fmt.Printf("open http://%s\n", listener.Addr())
	check((&http.Server{Handler: mux, ReadTimeout: 10 * time.Second}).Serve(listener))
}
