package replication

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/oyako-net/oyako/replication/internal/session"
)

// ServerOptions adjust a server. The zero value of each field selects its default.
type ServerOptions struct {
	// Admit decides who a client is, or refuses it with an error whose text the
	// client is shown. It runs inside Update and must not block. By default everyone is admitted.
	Admit func(Applicant) (Identity, error)
	// MaxPlayers is how many peers there may be, those waiting to resume included. The default is 4,096.
	MaxPlayers int
	// Budget is the most bytes a second that one client is sent. The default is 256 KiB.
	Budget int
	// Workers is how many goroutines share the work of sending a snapshot. The default is 1, which suits
	// all but crowds of hundreds, and is all that a netsim network bears. Game code never runs on them.
	Workers int
	// FixedCodes keeps the code tables from being learnt. That costs bytes, and
	// removes the last trace that a player's packets bear of what only others see.
	FixedCodes bool
	// Limits bound what one client may send.
	Limits Limits
	// Grace is how long a peer whose connection broke keeps its place. The default is 15 s; a negative one is none.
	Grace time.Duration
	// IdleTimeout ends a peer whose connection stands but whose game has gone silent. The default is 5 minutes.
	IdleTimeout time.Duration
	// Log hears of refusals, faults and lost messages. By default nothing is logged.
	Log *slog.Logger
}

// Limits are rates per second, each with a burst of one second's worth. What
// exceeds them is dropped like a lost datagram, so reliable messages only slow down.
type Limits struct {
	// Datagrams defaults to 1,000, Bytes to 512 KiB and Messages to 2,000.
	Datagrams, Bytes, Messages int
}

// Applicant is a client that asks to join.
type Applicant struct {
	// Token is the client's [ClientOptions.Token]. Trust none of it.
	Token string
	// Transport and Remote describe its connection.
	Transport, Remote string
}

// Identity is who the game takes a player to be.
type Identity struct {
	// Name is what to call the player. Oyako sends it to nobody.
	Name string
	// Data is for the game's own use.
	Data any
}

// ClientOptions adjust a client. The zero value of each field selects its default.
type ClientOptions struct {
	// Token is shown to [ServerOptions.Admit]. It may be up to 8 KiB long.
	Token string
	// Budget is the most bytes a second that the client sends. The default is 256 KiB.
	Budget int
	// Log hears of faults and lost messages. By default nothing is logged.
	Log *slog.Logger
}

const minBudget = 1 << 10

func (o *ServerOptions) withDefaults() (ServerOptions, error) {
	var set ServerOptions
	if o != nil {
		set = *o
	}
	set.MaxPlayers, set.Budget = cmp.Or(set.MaxPlayers, 4096), cmp.Or(set.Budget, session.DefaultBudget)
	set.Grace, set.IdleTimeout = cmp.Or(set.Grace, 15*time.Second), cmp.Or(set.IdleTimeout, 5*time.Minute)
	set.Limits = Limits{cmp.Or(set.Limits.Datagrams, 1000), cmp.Or(set.Limits.Bytes, 512<<10), cmp.Or(set.Limits.Messages, 2000)}
	set.Workers, set.Log = cmp.Or(set.Workers, 1), cmp.Or(set.Log, slog.New(slog.DiscardHandler))
	return set, cmp.Or(
		atLeast("ServerOptions.Workers", set.Workers, 1),
		atLeast("ServerOptions.MaxPlayers", set.MaxPlayers, 1),
		atLeast("ServerOptions.Budget", set.Budget, minBudget),
		atLeast("ServerOptions.IdleTimeout", set.IdleTimeout, time.Second),
		atLeast("Limits.Datagrams", set.Limits.Datagrams, 1),
		atLeast("Limits.Bytes", set.Limits.Bytes, minBudget),
		atLeast("Limits.Messages", set.Limits.Messages, 1),
	)
}

func (o *ClientOptions) withDefaults() (ClientOptions, error) {
	var set ClientOptions
	if o != nil {
		set = *o
	}
	set.Budget, set.Log = cmp.Or(set.Budget, session.DefaultBudget), cmp.Or(set.Log, slog.New(slog.DiscardHandler))
	return set, atLeast("ClientOptions.Budget", set.Budget, minBudget)
}

func atLeast[T int | time.Duration](name string, value, least T) error {
	if value < least {
		return fmt.Errorf("%s is %v; make it at least %v, or 0 for the default", name, value, least)
	}
	return nil
}
