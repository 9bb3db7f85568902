//go:build !js

package main

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

// serveCommand runs one game's server on UDP, without a lobby.
func serveCommand(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	address := flags.String("addr", udpAddress, "UDP `host:port` to listen on; port 0 picks a free one")
	game := newGameFlag(flags, "the game")
	return func(ctx context.Context, out, _ io.Writer) error {
		listener, err := udp.Listen(*address, nil)
		if err != nil {
			return listenError("addr", *address, err)
		}
		defer listener.Close() //nolint:errcheck // the program is ending
		srv, err := replication.NewServer(game.Rules, ecs.NewWorld(), room.ServerOptions(game.Game))
		if err != nil {
			return err
		}
		room.SetUpServer(game.Game, srv, newLogger(out))
		fmt.Fprintf(out, "Serving %s on UDP %s. Ctrl-C stops it.\nJoin with: %s\n", game.Name, listener.Addr(), botsCommandLine(game.Name, localAddress(listener.Addr())))
		return srv.Run(ctx, listener)
	}
}
