//go:build !js

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/oyako-net/oyako/demo/internal/bundle"
	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/demo/internal/site"
	"github.com/oyako-net/oyako/replication/lobby/metrics"
	"github.com/oyako-net/oyako/replication/lobby/service"
)

// playCommand serves the page and the lobby. On SIGTERM it lets the matches end first.
func playCommand(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	address := flags.String("addr", "127.0.0.1:8080", "`host:port` of the page and the lobby; port 0 picks a free one, and no host invites the LAN")
	open := flags.Bool("open", true, "open the browser")
	game := newGameFlag(flags, "the game to offer first")
	var drain time.Duration
	durationVar(flags, &drain, "drain", 5*time.Minute, "how long matches may go on after SIGTERM")
	n := newNode(flags)
	return func(ctx context.Context, out, progress io.Writer) error {
		if err := errors.Join(checkRange("drain", drain, 0, maxDuration), n.checkFlags()); err != nil {
			return err
		}
		httpListener, err := net.Listen("tcp", *address)
		if err != nil {
			return listenError("addr", *address, err)
		}
		defer httpListener.Close() //nolint:errcheck // the program is ending
		client, err := bundle.Load(ctx, progress)
		if err != nil {
			return err
		}
		defer n.close()
		if err := n.open(*address, httpListener.Addr(), newLogger(out)); err != nil {
			return err
		}

		mux := site.New(site.Content{Client: client, Games: games.All, First: game.Name, Recordings: n.recordings, Inspector: n.inspector})
		mux.Handle("/play", n.browsers)
		mux.Handle("GET /metrics", metrics.Handler(n.lobby))
		n.seats.Mount(mux)
		if err := service.Mount(mux, n.lobby, &service.Options{Key: room.PlayerKey}); err != nil {
			return err
		}
		// ReadTimeout bounds a request's header and body. It cuts no response, WebSocket or Play stream.
		server := &http.Server{Handler: mux, Protocols: service.Protocols(), ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
		ctx, fail := context.WithCancelCause(ctx)
		go func() { fail(server.Serve(httpListener)) }()
		terminated := make(chan os.Signal, 1)
		signal.Notify(terminated, syscall.SIGTERM)

		url := "http://" + localAddress(httpListener.Addr())
		fmt.Fprintf(out, "Play at    %s\nFriends    %s\nMore bots  %s\n", url, inviteText(httpListener.Addr()), botsCommandLine(game.Name, url))
		if n.inspector != nil {
			fmt.Fprintf(out, "Inspector  %s%s\n", url, site.InspectorPath)
		}
		fmt.Fprintln(out, "Ctrl-C stops the server.")
		if *open && openBrowser(url) != nil {
			fmt.Fprintln(out, "No browser could be started; open the address yourself.")
		}

		<-ctx.Done()
		signal.Stop(terminated)
		if len(terminated) > 0 {
			fmt.Fprintf(out, "Draining: matches have %v to end.\n", drain)
			drainCtx, cancel := context.WithTimeout(context.Background(), drain)
			defer cancel()
			_ = n.lobby.Drain(drainCtx) // matches that take longer are ended by Close
		}
		n.lobby.Close()
		// Open streams get a second to deliver the goodbye.
		shutdownCtx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(shutdownCtx)
		return errors.Join(context.Cause(ctx), server.Close())
	}
}
