package lobby

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record"
)

// Game is a game that a lobby has rooms of. Requests refer to it by the name of its Rules.
type Game struct {
	// Rules is the declaration that all of its rooms share.
	Rules *ecs.Game
	// Seats is how many players a room holds. The default is 16.
	Seats int
	// Host sets up each new room, before its first tick. It may be nil.
	Host func(*Room)
	// Server adjusts each room's server, except for MaxPlayers. Its Admit is called
	// once a ticket has been accepted, with the player's or spectator's name as the token.
	Server replication.ServerOptions
	// Parallel lets the game's rooms run beside all others. Set it only if the game's code writes no package
	// variable and never uses donburi's Query or a component type's Each, Iter or First, which share
	// unlocked state across worlds. Rooms without it take turns, under one lock for the whole process.
	Parallel bool
	// Spectators is how many may watch a room. The default is 64; a negative number is none.
	Spectators int
	// Delay is how far behind the play spectators are kept, up to ten minutes.
	Delay time.Duration
}

// Options adjust a lobby. Nil, or a zero field, means the default.
type Options struct {
	_ [0]func() // lets it gain fields of any type

	// Address is passed on with each of this node's rooms.
	Address Address
	// Directory is where nodes find each other. The default is one in memory, for this node alone.
	Directory Directory
	// MaxRooms is how many rooms this node runs at most. The default is 256.
	MaxRooms int
	// Rates bound how often rooms and tickets are made.
	Rates Rates
	// Linger is how long a room stays open with no player and no ticket out. The default is a minute.
	Linger time.Duration
	// TicketLife is how long a ticket holds its seat, rounded up to a whole second of the clock. The default is 30 s.
	TicketLife time.Duration
	// Log records rooms that open, close and panic, and trouble with the directory. By default only panics are logged, by slog's default.
	Log *slog.Logger
}

// Rates are per minute and per node, each with a burst of one minute's worth.
type Rates struct {
	// Rooms is how many rooms are opened for all callers together. The default is 600.
	Rooms int
	// CallerRooms and CallerJoins are how often one caller may create and join. The defaults are 10 and 60.
	CallerRooms, CallerJoins int
}

// Address says where players reach a node. The lobby only passes it on.
type Address struct {
	// UDP is "host:port", Web the URL of a web.Listener, and API the base URL of the service.
	UDP, Web, API string
}

func (o *Options) withDefaults() (Options, error) {
	set := *cmp.Or(o, &Options{})
	if set.Directory == nil {
		set.Directory = newMemoryDirectory()
	}
	set.MaxRooms = cmp.Or(set.MaxRooms, 256)
	set.Linger = cmp.Or(set.Linger, time.Minute)
	set.TicketLife = cmp.Or(set.TicketLife, 30*time.Second)
	set.Rates = Rates{cmp.Or(set.Rates.Rooms, 600), cmp.Or(set.Rates.CallerRooms, 10), cmp.Or(set.Rates.CallerJoins, 60)}
	return set, errors.Join(
		notNegative("Options.MaxRooms", set.MaxRooms), notNegative("Options.Linger", set.Linger), notNegative("Options.TicketLife", set.TicketLife),
		notNegative("Rates.Rooms", set.Rates.Rooms), notNegative("Rates.CallerRooms", set.Rates.CallerRooms), notNegative("Rates.CallerJoins", set.Rates.CallerJoins),
	)
}

func (g Game) withDefaults() (Game, error) {
	if g.Rules == nil {
		return g, errors.New("a Game has no Rules")
	}
	g.Seats, g.Spectators = cmp.Or(g.Seats, 16), max(cmp.Or(g.Spectators, 64), 0)
	if err := errors.Join(notNegative("Game.Seats", g.Seats), notNegative("Game.Delay", g.Delay)); err != nil {
		return g, fmt.Errorf("game %q: %w", g.Rules.Name(), err)
	}
	// A trial server shows mistakes in the rules and the options now, rather than with the first room.
	server, err := replication.NewServer(g.Rules, ecs.NewWorld(), &g.Server)
	if err == nil && g.Spectators > 0 {
		_, err = record.NewRelay(g.Rules, server, &record.RelayOptions{Delay: g.Delay, Server: &g.Server})
	}
	return g, err
}

func notNegative[T int | time.Duration](name string, value T) error {
	if value < 0 {
		return fmt.Errorf("%s is %v; make it positive, or 0 for the default", name, value)
	}
	return nil
}
