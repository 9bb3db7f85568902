package lobby

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// routeInterval is how often the router reads new connections.
const routeInterval = 5 * time.Millisecond

// Lobby is one node: its rooms, and the router that passes connections to them. It is safe from any goroutine,
// but a room's own code must not call the methods that take a context, nor Close: they may wait for that room.
type Lobby struct {
	opts     Options
	panicLog *slog.Logger // Options.Log, or else slog's default: panics are never silent
	games    map[string]*hostedGame
	signer   ticketSigner
	router   *session.Router

	roomRate               *rate.Limiter // for all callers together
	createLimit, joinLimit *callerLimit
	matchMu                sync.Mutex // so that two quick matches open one room, not two

	changed     chan struct{}         // signals that the published report is out of date
	publishLock chan struct{}         // held while publishing, to keep reports in order; a channel, so that waiting can time out
	publishErr  atomic.Pointer[error] // why the last report failed, or nil

	ctx                      context.Context // ends every room and goroutine
	cancel                   context.CancelFunc
	detach                   func()         // leaves the directory
	runningRooms, background sync.WaitGroup // background is the lobby's own goroutines
	draining                 atomic.Bool    // set under mu

	mu        sync.Mutex
	rooms     map[string]*Room // by code
	roomCount int              // includes rooms that are still opening or closing
	refusals  map[Refusal]int64
}

// hostedGame is a game, and the statistics of all its rooms on this node.
type hostedGame struct {
	Game
	counters gameCounters
}

// New starts a lobby with no rooms and no listeners. The options may be nil.
func New(opts *Options, games ...Game) (*Lobby, error) {
	set, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	l := &Lobby{
		opts: set, panicLog: cmp.Or(set.Log, slog.Default()), games: map[string]*hostedGame{}, signer: newTicketSigner(),
		roomRate: perMinute(set.Rates.Rooms), createLimit: newCallerLimit(set.Rates.CallerRooms), joinLimit: newCallerLimit(set.Rates.CallerJoins),
		changed: make(chan struct{}, 1), publishLock: make(chan struct{}, 1), rooms: map[string]*Room{}, refusals: map[Refusal]int64{},
	}
	l.opts.Log = cmp.Or(set.Log, slog.New(slog.DiscardHandler))
	for _, g := range games {
		g, err := g.withDefaults()
		if err != nil {
			return nil, err
		}
		if l.games[g.Rules.Name()] != nil {
			return nil, fmt.Errorf("two games are named %q", g.Rules.Name())
		}
		l.games[g.Rules.Name()] = &hostedGame{Game: g}
	}
	l.router = session.NewRouter(l.route)
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.detach = sync.OnceFunc(set.Directory.Attach(l.signer.node, l.answerRemote))
	l.publish()
	l.background.Go(l.heartbeat)
	l.background.Go(l.runRouter)
	return l, nil
}

// Games returns the names of this node's games, in order.
func (l *Lobby) Games() []string { return slices.Sorted(maps.Keys(l.games)) }

// Listen makes the lobby accept clients from more listeners. They stay the caller's to close, after the lobby.
func (l *Lobby) Listen(listeners ...transport.Listener) { l.router.Listen(listeners...) }

// Accept takes a connection that did not come from one of the lobby's listeners. It too must show a ticket.
func (l *Lobby) Accept(conn transport.Conn) { l.router.Accept(conn) }

// Find returns the room on this node that a ticket's token would admit to, and leaves the ticket unused.
// Its error is a [Refusal].
func (l *Lobby) Find(token string) (*Room, error) {
	s, err := l.serverFor(token)
	if err != nil {
		return nil, err
	}
	return s.room, nil
}

// serverFor returns the server that a token admits to, and leaves the ticket unused. It counts a refusal.
func (l *Lobby) serverFor(token string) (*roomServer, error) {
	ticket, err := l.signer.verify(token)
	if err != nil {
		return nil, l.countRefusal(err)
	}
	r := l.room(ticket.Subject)
	if r == nil {
		return nil, l.countRefusal(ErrWrongRoom)
	}
	s := r.serverFor(ticket.Watch)
	_, err = s.reservations.check(ticket, false)
	return s, l.countRefusal(err)
}

func (l *Lobby) room(code string) *Room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rooms[code]
}

// route tells the router which server's branch a new connection belongs to.
func (l *Lobby) route(token string) (*session.Branch, error) {
	s, err := l.serverFor(token)
	if err != nil {
		return nil, err
	}
	return s.branch, nil
}

func (l *Lobby) runRouter() {
	ticker := time.NewTicker(routeInterval)
	defer ticker.Stop()
	for l.ctx.Err() == nil {
		l.router.Update(time.Now())
		<-ticker.C
	}
	l.router.Close()
}

// countRefusal counts an error, if it is a refusal, and returns it.
func (l *Lobby) countRefusal(err error) error {
	if r, ok := errors.AsType[Refusal](err); ok {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.refusals[r]++
	}
	return err
}

// Ready reports whether this node should be sent requests. It is false after Drain or Close, and while the directory
// denies the node access (see [Stats.Denied]). It stays true while the directory is only out of reach.
func (l *Lobby) Ready() bool { return !l.draining.Load() && l.denial() == nil }

// Drain opens no more rooms on this node and matches nobody to it, closes each room as soon as it is empty, and then
// closes the lobby. When ctx is done it closes at once, and returns the context's error.
func (l *Lobby) Drain(ctx context.Context) error {
	l.stopOpening()
	l.publish()
	stop := context.AfterFunc(ctx, l.cancel)
	l.runningRooms.Wait()
	inTime := stop()
	l.Close()
	if !inTime {
		return ctx.Err()
	}
	return nil
}

// Close ends every room, says goodbye to every client, and leaves the directory. Closing twice does nothing.
func (l *Lobby) Close() {
	l.stopOpening()
	l.cancel()
	l.runningRooms.Wait()
	l.background.Wait()
	l.publishLock <- struct{}{}
	l.detach()
	<-l.publishLock
}

func (l *Lobby) stopOpening() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draining.Store(true)
}
