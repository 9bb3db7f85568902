//go:build !js

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/replication/inspect"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/redis"
	"github.com/oyako-net/oyako/replication/transport/udp"
	"github.com/oyako-net/oyako/replication/transport/web"
)

// A node is the lobby behind the page, with its listeners.
type node struct {
	public, redis, recordings string
	udpPort, browserPort      int
	company, inspect          bool
	delay                     time.Duration

	lobby     *lobby.Lobby
	browsers  *web.Listener
	inspector http.Handler // nil if there is none
	opened    []io.Closer
	writing   sync.WaitGroup
}

func declareNode(flags *flag.FlagSet) *node {
	n := new(node)
	flags.BoolVar(&n.company, "bots", true, "let bots keep people company")
	flags.BoolVar(&n.inspect, "inspect", true, "serve the inspector, to this machine only; -public switches it off")
	flags.StringVar(&n.recordings, "record", "", "`folder` in which to record public rooms, for the page to replay")
	flags.StringVar(&n.redis, "redis", "", "`URL` of a Redis or Valkey server, to share one lobby with other machines (default $OYAKO_REDIS)")
	flags.StringVar(&n.public, "public", "", "`URL` at which players reach this machine's -addr")
	flags.IntVar(&n.udpPort, "udp", 0, "UDP `port` for native clients; 0 picks a free one")
	flags.IntVar(&n.browserPort, "webtransport", 0, "UDP `port` for browsers; 0 picks a free one")
	durationVar(flags, &n.delay, "delay", 0, "how far spectators are kept behind the play")
	return n
}

func (n *node) check() error {
	if n.redis == "" {
		n.redis = os.Getenv("OYAKO_REDIS")
	}
	if u, err := url.Parse(n.public); n.public != "" && (err != nil || u.Hostname() == "" || !isURL(n.public)) {
		return fmt.Errorf("-public is %q; write a URL such as https://one.game.example", n.public)
	}
	return errors.Join(within("udp", n.udpPort, 0, 65535), within("webtransport", n.browserPort, 0, 65535), within("delay", n.delay, 0, 10*time.Minute))
}

func (n *node) open(address string, pages net.Addr, log *slog.Logger) error {
	host, _, _ := net.SplitHostPort(address)
	opts, browsers, public := &lobby.Options{Log: log}, &web.ListenOptions{}, strings.TrimSuffix(n.public, "/")
	if n.redis != "" {
		if public == "" && pages.(*net.TCPAddr).IP.IsUnspecified() {
			return errors.New("with -redis, other machines send players to this one; say where with -public")
		} else if public == "" {
			public = "http://" + pages.String()
		}
		directory, err := redis.Open(n.redis)
		if err != nil {
			return err
		}
		// Players come from the other nodes' pages. It is their ticket that admits them.
		n.opened, opts.Directory, browsers.Origins = append(n.opened, directory), directory, []string{"*"}
	}

	at := net.JoinHostPort(host, strconv.Itoa(n.udpPort))
	native, err := udp.Listen(at, nil)
	if err != nil {
		return listenError("udp", at, err)
	}
	n.opened, at = append(n.opened, native), net.JoinHostPort(host, strconv.Itoa(n.browserPort))
	if n.browsers, err = web.Listen(at, browsers); err != nil {
		return listenError("webtransport", at, err)
	}
	n.opened = append(n.opened, n.browsers)

	// Without a public URL the addresses have no host, and so are relative to whichever a client has asked.
	base, _ := url.Parse(public)
	opts.Address = lobby.Address{UDP: net.JoinHostPort(base.Hostname(), strconv.Itoa(native.Addr().(*net.UDPAddr).Port)), Web: public + "/play", API: public}
	hosted, err := n.games(log)
	if err != nil {
		return err
	}
	if n.lobby, err = lobby.New(opts, hosted...); err == nil {
		n.lobby.Listen(native, n.browsers)
	}
	return err
}

func (n *node) games(log *slog.Logger) (hosted []lobby.Game, err error) {
	var extras []func(*lobby.Room)
	if n.inspect && n.public == "" {
		page := new(inspect.Handler)
		n.inspector, extras = page, append(extras, room.Inspected(page))
	}
	if n.recordings != "" {
		if err := os.MkdirAll(n.recordings, 0o750); err != nil {
			return nil, fmt.Errorf("cannot make the folder for -record: %w", err)
		}
		extras = append(extras, room.Recorded(n.recordings, &n.writing, log))
	}
	for _, g := range games.All {
		bots := 0
		if n.company {
			bots = g.Bots
		}
		game := room.Hosted(g, bots, log, extras...)
		game.Delay = n.delay
		hosted = append(hosted, game)
	}
	return hosted, nil
}

func (n *node) close() {
	if n.lobby != nil {
		n.lobby.Close()
	}
	n.writing.Wait()
	for _, c := range slices.Backward(n.opened) {
		_ = c.Close() // the program is ending
	}
}
