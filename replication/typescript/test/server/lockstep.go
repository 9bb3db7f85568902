//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/gateway"
)

// step is one line from the test: what arrives now, and how much time then passes. The answer is a line with the packets that were sent meanwhile.
type step struct {
	Packets      []packet `json:"packets"`
	Milliseconds int      `json:"milliseconds"`
}

// packet is a frame on a connection, or its end. A new number opens a connection.
type packet struct {
	Conn   int    `json:"conn"`
	Frame  []byte `json:"frame,omitempty"`
	Closed bool   `json:"closed,omitempty"`
}

// runLockstep serves until standard input ends. Package synctest has the virtual
// clock, which stands still while a read waits, and it starts only from a test.
func runLockstep() {
	run := func(t *testing.T) { synctest.Test(t, func(*testing.T) { lockstep() }) }
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "Lockstep", F: run}}, nil, nil)
}

func lockstep() {
	srv, err := replication.NewServer(game, ecs.NewWorld(), &replication.ServerOptions{Admit: admit})
	check(err)
	setUpServer(srv)
	listener, err := gateway.NewListener(game, nil)
	check(err)
	go func() { _ = srv.Run(context.Background(), listener) }() // a test may close it

	streams := map[int]*stream{}
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var next step
		if in.Decode(&next) != nil {
			os.Exit(0)
		}
		for _, p := range next.Packets {
			if streams[p.Conn] == nil {
				streams[p.Conn] = newStream(p.Conn)
				go listener.Serve(context.Background(), streams[p.Conn], gateway.Caller{Transport: "lockstep"})
			}
			streams[p.Conn].incoming <- p
		}
		time.Sleep(time.Duration(next.Milliseconds) * time.Millisecond)
		synctest.Wait()
		sent := []packet{}
		for _, conn := range slices.Sorted(maps.Keys(streams)) {
			for s := streams[conn]; len(s.outgoing) > 0; {
				sent = append(sent, <-s.outgoing)
			}
		}
		check(out.Encode(sent))
	}
}

// admit refuses a token that starts with "no", and takes any other as the player's key.
func admit(a replication.Applicant) (replication.Identity, error) {
	if strings.HasPrefix(a.Token, "no") {
		return replication.Identity{}, errors.New("members only")
	}
	return replication.Identity{Key: a.Token}, nil
}

// stream is a connection as a [gateway.Stream].
type stream struct {
	conn               int
	incoming, outgoing chan packet
	closed             chan struct{}
}

func newStream(conn int) *stream {
	const buffer = 1 << 14
	return &stream{conn, make(chan packet, buffer), make(chan packet, buffer), make(chan struct{})}
}

func (s *stream) Receive() ([]byte, error) {
	select {
	case p := <-s.incoming:
		if !p.Closed {
			return p.Frame, nil
		}
	case <-s.closed:
	}
	return nil, io.EOF
}

func (s *stream) Send(frame []byte) error {
	s.outgoing <- packet{Conn: s.conn, Frame: frame}
	return nil
}

func (s *stream) Close() {
	close(s.closed)
	s.outgoing <- packet{Conn: s.conn, Closed: true}
}
