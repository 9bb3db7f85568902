package lobby

import (
	"crypto/rand"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record"
)

// serialRoomsMu is the lock of every room whose game is not Parallel. There is one for the
// whole process, because the caches in donburi's component types are shared by the whole process.
var serialRoomsMu sync.Mutex

// Room is one match: a server, a world and a goroutine. Its own code is [Game.Host], its callbacks,
// the game's systems and whatever is given to [Room.Do]; no two pieces of that run at once.
type Room struct {
	lobby           *Lobby
	game            *hostedGame
	listing         Listing     // without its counts
	lock            *sync.Mutex // held while the room's own code runs
	failed, closing atomic.Bool

	players, spectators *roomServer

	// Under lock.
	relay    *record.Relay // nil until it is needed
	onUpdate []func(time.Time)
	onClose  []func()
}

// Listing describes a room.
type Listing struct {
	_ [0]func() // lets it gain fields of any type

	// Code names the room. A private room's is known only to whoever created it.
	Code string
	// Game, Title and Private are as in [RoomRequest].
	Game, Title string
	Private     bool
	// Seats is how many players the room holds.
	Seats int
	// Players and Spectators count those who hold a ticket too, but not the room's own clients.
	Players, Spectators int
	// Address is that of the node that runs the room.
	Address Address
}

func newRoom(l *Lobby, g *hostedGame, title string, private bool) *Room {
	r := &Room{lobby: l, game: g, lock: &serialRoomsMu}
	r.listing = Listing{Code: newCode(), Game: g.Rules.Name(), Title: title, Private: private, Seats: g.Seats, Address: l.opts.Address}
	r.players, r.spectators = newRoomServer(r, g.Seats), newRoomServer(r, g.Spectators)
	if g.Parallel {
		r.lock = new(sync.Mutex)
	}
	return r
}

// newCode returns 40 random bits, in letters and digits that are hard to mistake for each other.
func newCode() string {
	const alphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	code := make([]byte, 8)
	_, _ = rand.Read(code) // it never fails
	for i, b := range code {
		code[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(code)
}

// setUp creates the players' server and calls Host. It runs under the room's lock.
func (r *Room) setUp() {
	server, err := replication.NewServer(r.game.Rules, ecs.NewWorld(), r.players.options())
	if err != nil {
		panic(err) // New has checked the same rules and options
	}
	r.players.attach(server)
	if r.game.Host != nil {
		r.game.Host(r)
	}
	if r.game.Delay > 0 && r.game.Spectators > 0 {
		r.startRelay() // so that the first spectator need not wait for the delay to fill
	}
}

// Listing describes the room as it is now. It is safe from any goroutine.
func (r *Room) Listing() Listing {
	l := r.listing
	l.Players, l.Spectators = r.players.reservations.count(), r.spectators.reservations.count()
	return l
}

// Rules returns the room's game. It is safe from any goroutine.
func (r *Room) Rules() *ecs.Game { return r.game.Rules }

// Server returns the room's server, for use in Host, in callbacks and in [Room.Do]. Closing it ends the room.
//
// Clients from its Connect, such as bots, need no ticket, and their token is their name. They do not keep
// the room open. To leave a seat to a person, close one in OnUpdate as soon as the listing counts that person.
func (r *Room) Server() *replication.Server { return r.players.server }

// OnUpdate adds a callback that runs before each Update of the server. Call it in Host.
func (r *Room) OnUpdate(f func(now time.Time)) { r.onUpdate = append(r.onUpdate, f) }

// OnClose adds a callback that runs once the server has closed, also after a panic. Call it in Host.
func (r *Room) OnClose(f func()) { r.onClose = append(r.onClose, f) }

// Do runs f as the room's own code runs: between ticks, under its lock. If f panics, the room ends and the error
// matches [ErrRoomFailed]. Do may be called from any goroutine, and after the room has closed, but never
// from a room's own code, which must not wait for the lobby's requests or its Close either.
func (r *Room) Do(f func()) (err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = ErrRoomFailed
			if !r.failed.Swap(true) {
				r.game.counters.addPanic()
			}
			r.lobby.panicLog.Error("a room has panicked", "room", r.listing.Code, "game", r.listing.Game, "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
	}()
	f()
	return nil
}

// CancelTicket frees the seat that an unused ticket holds for a [Guest.Key], as when the player has changed its mind.
// Whoever shows that ticket is refused with [ErrReused]. A session that has begun goes on. It is safe from any goroutine.
func (r *Room) CancelTicket(key string) {
	r.players.reservations.cancel(key)
	r.lobby.publishSoon()
}

func (r *Room) serverFor(watch bool) *roomServer {
	if watch {
		return r.spectators
	}
	return r.players
}

// issueTicket reserves a place for a player or spectator, and returns the ticket for it.
func (r *Room) issueTicket(q question) (Ticket, error) {
	if q.Watch && r.game.Spectators == 0 {
		return Ticket{}, ErrNoWatching
	}
	l := r.lobby
	ticket := l.signer.newClaims(r.listing.Code, q.Watch, l.opts.TicketLife)
	if err := r.serverFor(q.Watch).reservations.reserve(ticket, q); err != nil {
		return Ticket{}, err
	}
	if q.Watch {
		if err := r.Do(r.startRelay); err != nil {
			return Ticket{}, err
		}
	}
	if r.closing.Load() {
		return Ticket{}, ErrNoRoom
	}
	l.publishSoon()
	return Ticket{Token: l.signer.sign(ticket), Room: r.Listing(), Expires: ticket.ExpiresAt.Time}, nil
}
