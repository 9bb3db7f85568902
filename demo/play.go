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
	"net/netip"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/oyako-net/oyako/demo/internal/bundle"
	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/demo/internal/site"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
	"github.com/oyako-net/oyako/replication/transport/web"
)

func play(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	address := flags.String("addr", "127.0.0.1:8080", "`host:port` of the page; port 0 picks a free one, and no host invites the LAN")
	open := flags.Bool("open", true, "open the browser")
	company := flags.Bool("bots", true, "let bots keep people company")
	game := chooseGame(flags, "the game to offer first, and to UDP clients")
	return func(ctx context.Context, out, progress io.Writer) error {
		pages, err := net.Listen("tcp", *address)
		if err != nil {
			return listenError(*address, err)
		}
		defer pages.Close() //nolint:errcheck // the program is ending
		client, err := bundle.Load(ctx, progress)
		if err != nil {
			return err
		}
		host, _, _ := net.SplitHostPort(*address)
		anyPort := net.JoinHostPort(host, "0")
		native, err := udp.Listen(anyPort, nil)
		if err != nil {
			return listenError(anyPort, err)
		}
		defer native.Close() //nolint:errcheck // likewise

		mux, log := site.New(client, games.All, game.Name), journal(out)
		var rooms []*room.Room
		for _, g := range games.All {
			browsers, err := web.Listen(anyPort, nil)
			if err != nil {
				return listenError(anyPort, err)
			}
			defer browsers.Close() //nolint:errcheck // likewise
			mux.Handle("/play/"+g.Name, browsers)
			listeners, bots := []transport.Listener{browsers}, 0
			if g == game.Game {
				listeners = append(listeners, native)
			}
			if *company {
				bots = g.Bots
			}
			r, err := room.New(g, bots, log, listeners...)
			if err != nil {
				return err
			}
			rooms = append(rooms, r)
		}

		url := "http://" + reachable(pages.Addr())
		fmt.Fprintf(out, "Play at    %s\nFriends    %s\nMore bots  %s\nCtrl-C stops the server.\n",
			url, invitation(pages.Addr()), botsCommand(game.Name, native.Addr()))
		if *open && openBrowser(url) != nil {
			fmt.Fprintln(out, "No browser could be started; open the address yourself.")
		}
		return runAll(ctx, rooms, pages, mux)
	}
}

// runAll runs the rooms and serves the pages, until ctx is done or one of them fails.
func runAll(ctx context.Context, rooms []*room.Room, pages net.Listener, handler http.Handler) error {
	ctx, fail := context.WithCancelCause(ctx)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	var running sync.WaitGroup
	running.Go(func() { fail(server.Serve(pages)) })
	for _, r := range rooms {
		running.Go(func() { fail(r.Run(ctx)) })
	}
	<-ctx.Done()
	err := server.Close()
	running.Wait()
	return errors.Join(context.Cause(ctx), err)
}

// reachable returns where this machine can dial one of its listeners.
func reachable(listener net.Addr) string {
	at := netip.MustParseAddrPort(listener.String())
	if at.Addr().IsUnspecified() {
		return fmt.Sprint("127.0.0.1:", at.Port())
	}
	return at.String()
}

func invitation(listener net.Addr) string {
	at := netip.MustParseAddrPort(listener.String())
	if at.Addr().IsLoopback() {
		return fmt.Sprintf("on your LAN can join if you start with -addr :%d", at.Port())
	}
	if at.Addr().IsUnspecified() {
		own, _ := net.InterfaceAddrs()
		for _, a := range own {
			if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().Is4() && p.Addr().IsGlobalUnicast() {
				return fmt.Sprint("join at http://", netip.AddrPortFrom(p.Addr(), at.Port()))
			}
		}
		return fmt.Sprint("join at this machine's address, on port ", at.Port())
	}
	return fmt.Sprint("join at http://", at)
}

func openBrowser(url string) error {
	opener := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", url)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	if err := opener.Start(); err != nil {
		return err
	}
	go opener.Wait() //nolint:errcheck // it may last as long as the browser
	return nil
}
