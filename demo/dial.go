//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

const dialTimeout = 5 * time.Second

// destination is where bots connect: a single server's UDP address, or a lobby's URL with a game and an optional room code.
type destination struct{ address, game, code string }

func isURL(s string) bool { return strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://") }

// dial returns a connection, and the token with which a player of that name is admitted on it.
func (d destination) dial(ctx context.Context, name string) (conn transport.Conn, token string, err error) {
	address, token := d.address, name
	if isURL(address) {
		address, token, err = d.ticket(ctx, name)
		if err != nil {
			return nil, "", fmt.Errorf("no seat from the lobby at %s: %w", d.address, err)
		}
	} else if d.code != "" {
		return nil, "", errors.New("-room needs the URL of the demo's page in -addr")
	}
	conn, err = udp.Dial(ctx, address, &udp.DialOptions{Timeout: dialTimeout})
	if err != nil {
		return nil, "", fmt.Errorf("cannot reach a server at %s; is demo serve running there? (%w)", address, err)
	}
	return conn, token, nil
}

// ticket asks the lobby for a place, and returns the room's UDP address and the ticket's token.
func (d destination) ticket(ctx context.Context, name string) (address, token string, err error) {
	base, err := url.Parse(d.address)
	if err != nil {
		return "", "", err
	}
	var t *lobbypb.Ticket
	if l := lobbypb.NewLobbyClient(&http.Client{Timeout: dialTimeout}, d.address); d.code == "" {
		t, err = l.QuickMatch(ctx, &lobbypb.QuickMatchRequest{Game: d.game, Name: name})
	} else {
		t, err = l.JoinRoom(ctx, &lobbypb.JoinRoomRequest{Code: d.code, Name: name})
	}
	if err != nil {
		return "", "", err
	}
	if game := t.GetRoom().GetGame(); game != d.game {
		return "", "", fmt.Errorf("the room plays %q; say so with -game", game)
	}
	host, port, err := net.SplitHostPort(t.GetRoom().GetAddress().GetUdp())
	return net.JoinHostPort(cmp.Or(host, base.Hostname()), port), t.Token, err
}
