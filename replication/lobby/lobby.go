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

// routeInterval is how often new connections are heard.
const routeInterval = 5 * time.Millisecond

// Lobby is one node: its rooms, and the way into them. It is safe from any goroutine,
// but a room's own code must not call the methods that take a context, nor Close: they may wait for that room.
type Lobby struct {
	opts   Options
	alarm  *slog.Logger // for what must be heard even without Options.Log
	games  map[string]*hosted
	notary notary
	router *session.Router

	openings       *rate.Limiter
	creates, joins *limit
	matching       sync.Mutex // so that two quick matches open one room, not two

	changed    chan struct{} // the report is out of date
	publishing chan struct{} // a lock, so that no report overtakes a later one
	cutOff     atomic.Bool   // the last report did not reach the directory

	life            context.Context
	end             context.CancelFunc
	detach          func()
	running, chores sync.WaitGroup // rooms, and the lobby's own goroutines
	draining        atomic.Bool    // set under mu

	mu       sync.Mutex
	rooms    map[string]*Room
	count    int // of rooms, with those that are still opening or closing
	refusals map[Refusal]int64
}

// hosted is a game, and what its rooms have done.
type hosted struct {
	Game
	tally tally
}

// New starts a lobby with no rooms and no listeners. The options may be nil.
func New(opts *Options, games ...Game) (*Lobby, error) {
	set, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	l := &Lobby{
		opts: set, alarm: cmp.Or(set.Log, slog.Default()), games: map[string]*hosted{}, notary: newNotary(),
		openings: perMinute(set.Rates.Rooms), creates: newLimit(set.Rates.CallerRooms), joins: newLimit(set.Rates.CallerJoins),
		changed: make(chan struct{}, 1), publishing: make(chan struct{}, 1), rooms: map[string]*Room{}, refusals: map[Refusal]int64{},
	}
	l.opts.Log = cmp.Or(set.Log, slog.New(slog.DiscardHandler))
	for _, g := range games {
		if g, err = g.withDefaults(); err != nil {
			return nil, err
		}
		if l.games[g.Rules.Name()] != nil {
			return nil, fmt.Errorf("two games are named %q", g.Rules.Name())
		}
		l.games[g.Rules.Name()] = &hosted{Game: g}
	}
	l.router = session.NewRouter(l.route)
	l.life, l.end = context.WithCancel(context.Background())
	l.detach = sync.OnceFunc(set.Directory.Attach(l.notary.node, l.answerRemote))
	l.publish()
	l.chores.Go(l.heartbeat)
	l.chores.Go(l.keepDoor)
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
	s, err := l.find(token)
	if err != nil {
		return nil, l.refuse(err)
	}
	return s.room, nil
}

func (l *Lobby) find(token string) (*stand, error) {
	ticket, err := l.notary.check(token)
	if err != nil {
		return nil, err
	}
	r := l.room(ticket.Subject)
	if r == nil {
		return nil, ErrWrongRoom
	}
	s := r.stand(ticket.Watch)
	_, err = s.seats.honour(ticket, false)
	return s, err
}

func (l *Lobby) room(code string) *Room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rooms[code]
}

func (l *Lobby) route(token string) (*session.Branch, error) {
	s, err := l.find(token)
	if err != nil {
		return nil, l.refuse(err)
	}
	return s.branch.Load(), nil
}

func (l *Lobby) keepDoor() {
	clock := time.NewTicker(routeInterval)
	defer clock.Stop()
	for l.life.Err() == nil {
		l.router.Update(time.Now())
		<-clock.C
	}
	l.router.Close()
}

// refuse counts an error, if it is a refusal, and returns it.
func (l *Lobby) refuse(err error) error {
	if r, ok := errors.AsType[Refusal](err); ok {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.refusals[r]++
	}
	return err
}

// Ready reports whether the lobby opens rooms: true until Drain or Close.
func (l *Lobby) Ready() bool { return !l.draining.Load() }

// Drain opens no more rooms on this node and matches nobody to it, closes each room as soon as it is empty, and then
// closes the lobby. When ctx is done it closes at once, and returns the context's error.
func (l *Lobby) Drain(ctx context.Context) error {
	l.stopOpening()
	l.publish()
	stop := context.AfterFunc(ctx, l.end)
	l.running.Wait()
	inTime := stop()
	if l.Close(); !inTime {
		return ctx.Err()
	}
	return nil
}

// Close ends every room, says goodbye to every client, and leaves the directory. Closing twice does nothing.
func (l *Lobby) Close() {
	l.stopOpening()
	l.end()
	l.running.Wait()
	l.chores.Wait()
	l.publishing <- struct{}{}
	l.detach()
	<-l.publishing
}

func (l *Lobby) stopOpening() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draining.Store(true)
}
