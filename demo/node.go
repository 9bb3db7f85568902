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

// node is the lobby that runs behind the page, with its listeners.
type node struct {
	// Set by the flags.
	publicURL, redisURL, recordings string
	udpPort, browserPort            int
	withBots, inspect               bool
	delay                           time.Duration

	lobby     *lobby.Lobby
	browsers  *web.Listener
	seats     room.Seats
	inspector http.Handler   // nil if there is none
	closers   []io.Closer    // in the order of opening
	recorders sync.WaitGroup // counts the recordings that are still being written
}

// newNode declares the flags of a node, and returns the node that they will fill in.
func newNode(flags *flag.FlagSet) *node {
	n := new(node)
	flags.BoolVar(&n.withBots, "bots", true, "let bots keep people company")
	flags.BoolVar(&n.inspect, "inspect", true, "serve the inspector, to this machine only; -public switches it off")
	flags.StringVar(&n.recordings, "record", "", "`folder` in which to record public rooms, for the page to replay")
	flags.StringVar(&n.redisURL, "redis", "", "`URL` of a Redis or Valkey server, Sentinel (?master_name=) or Cluster (?addr=), to share one lobby with other machines (default $OYAKO_REDIS)")
	flags.StringVar(&n.publicURL, "public", "", "`URL` at which players reach this machine's -addr")
	flags.IntVar(&n.udpPort, "udp", 0, "UDP `port` for native clients; 0 picks a free one")
	flags.IntVar(&n.browserPort, "webtransport", 0, "UDP `port` for browsers; 0 picks a free one")
	durationVar(flags, &n.delay, "delay", 0, "how far spectators are kept behind the play")
	return n
}

func (n *node) checkFlags() error {
	if n.redisURL == "" {
		n.redisURL = os.Getenv("OYAKO_REDIS")
	}
	if u, err := url.Parse(n.publicURL); n.publicURL != "" && (err != nil || u.Hostname() == "" || !isURL(n.publicURL)) {
		return fmt.Errorf("-public is %q; write a URL such as https://one.game.example", n.publicURL)
	}
	return errors.Join(checkRange("udp", n.udpPort, 0, 65535), checkRange("webtransport", n.browserPort, 0, 65535), checkRange("delay", n.delay, 0, 10*time.Minute))
}

// open starts the lobby, and its UDP and WebTransport listeners on the host of address.
// The caller must call close, even after an error.
func (n *node) open(address string, httpAddr net.Addr, log *slog.Logger) error {
	host, _, _ := net.SplitHostPort(address)
	opts, webOpts := &lobby.Options{Log: log}, &web.ListenOptions{}
	public := strings.TrimSuffix(n.publicURL, "/")
	if n.redisURL != "" {
		if public == "" && httpAddr.(*net.TCPAddr).IP.IsUnspecified() {
			return errors.New("with -redis, other machines send players to this one; say where with -public")
		} else if public == "" {
			public = "http://" + httpAddr.String()
		}
		directory, err := redis.Open(n.redisURL)
		if err != nil {
			return err
		}
		n.closers = append(n.closers, directory)
		opts.Directory = directory
		// Players come from the other nodes' pages, so any origin is allowed. Their ticket admits them.
		webOpts.Origins = []string{"*"}
	}

	at := net.JoinHostPort(host, strconv.Itoa(n.udpPort))
	native, err := udp.Listen(at, nil)
	if err != nil {
		return listenError("udp", at, err)
	}
	n.closers = append(n.closers, native)
	at = net.JoinHostPort(host, strconv.Itoa(n.browserPort))
	n.browsers, err = web.Listen(at, webOpts)
	if err != nil {
		return listenError("webtransport", at, err)
	}
	n.closers = append(n.closers, n.browsers)

	// Without a public URL the addresses have no host, and a client uses the host that it asked.
	base, _ := url.Parse(public)
	udpPort := strconv.Itoa(native.Addr().(*net.UDPAddr).Port)
	opts.Address = lobby.Address{UDP: net.JoinHostPort(base.Hostname(), udpPort), Web: public + "/play", API: public}
	hosted, err := n.lobbyGames(log)
	if err != nil {
		return err
	}
	n.lobby, err = lobby.New(opts, hosted...)
	if err != nil {
		return err
	}
	n.lobby.Listen(native, n.browsers)
	return nil
}

func (n *node) lobbyGames(log *slog.Logger) (hosted []lobby.Game, err error) {
	onOpen := []func(*lobby.Room){n.seats.Add}
	if n.inspect && n.publicURL == "" {
		page := new(inspect.Handler)
		n.inspector = page
		onOpen = append(onOpen, room.WithInspector(page))
	}
	if n.recordings != "" {
		if err := os.MkdirAll(n.recordings, 0o750); err != nil {
			return nil, fmt.Errorf("cannot make the folder for -record: %w", err)
		}
		onOpen = append(onOpen, room.WithRecording(n.recordings, &n.recorders, log))
	}
	for _, g := range games.All {
		bots := 0
		if n.withBots {
			bots = g.Bots
		}
		game := room.LobbyGame(g, bots, log, onOpen...)
		game.Delay = n.delay
		hosted = append(hosted, game)
	}
	return hosted, nil
}

func (n *node) close() {
	if n.lobby != nil {
		n.lobby.Close()
	}
	n.recorders.Wait()
	for _, c := range slices.Backward(n.closers) {
		_ = c.Close() // the program is ending
	}
}
