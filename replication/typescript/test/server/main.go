//go:build !js

// Server is the Go side of the TypeScript client's tests. By default it runs on virtual time, in lockstep
// with a test that speaks to it through standard input and output. With -real it serves on loopback.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/service"
)

func main() {
	onSockets := flag.Bool("real", false, "serve a lobby on loopback, print its URL, and end when standard input does")
	flag.Parse()
	if *onSockets {
		serveLobby()
	} else {
		runLockstep()
	}
}

func serveLobby() {
	l, err := lobby.New(nil, lobby.Game{Rules: game, Seats: 2, Host: func(r *lobby.Room) { setUpServer(r.Server()) }})
	check(err)
	mux := http.NewServeMux()
	check(service.Mount(mux, l, &service.Options{Key: func(h http.Header) (string, error) { return h.Get("Authorization"), nil }}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() { check((&http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}).Serve(listener)) }()
	fmt.Println("http://" + listener.Addr().String())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
