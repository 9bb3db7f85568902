package lobby

import (
	"time"

	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/record"
)

// What clients are told when their room closes.
const (
	reasonEmpty     = "the room has closed, as nobody was playing"
	reasonMatchOver = "the match is over"
)

// openRoom sets up a room and starts its goroutine. It calls beforeListing while nobody else can find the room.
func (l *Lobby) openRoom(g *hostedGame, title string, private bool, beforeListing func(*Room)) error {
	if err := l.countNewRoom(); err != nil {
		return err
	}
	r := newRoom(l, g, title, private)
	if err := r.Do(r.setUp); err != nil {
		r.close(err.Error())
		return err
	}
	beforeListing(r)
	l.mu.Lock()
	l.rooms[r.listing.Code] = r
	l.mu.Unlock()
	l.opts.Log.Info("a room has opened", "room", r.listing.Code, "game", r.listing.Game)
	go func() { r.close(r.run()) }()
	return nil
}

// countNewRoom counts a room against the node's limits, or refuses it. [Room.close] undoes the count.
func (l *Lobby) countNewRoom() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.draining.Load():
		return ErrDraining
	case l.roomCount >= l.opts.MaxRooms:
		return ErrRoomLimit
	case !l.roomRate.Allow():
		return ErrTooOften
	}
	l.roomCount++
	l.runningRooms.Add(1)
	return nil
}

// run updates the room at every tick until it has to close, and returns the reason.
func (r *Room) run() (reason string) {
	l, rate := r.lobby, r.game.Rules.TickRate()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var start, countedAt time.Time
	occupiedAt := time.Now()
	for {
		select {
		case <-l.ctx.Done():
			return session.ReasonShutDown
		case <-timer.C:
		}
		var now time.Time
		var over bool
		_ = r.Do(func() { // a panic sets r.failed
			now = time.Now()
			if r.failed.Load() {
				return
			}
			over = r.update(now)
			if now.Sub(countedAt) >= time.Second {
				countedAt = now
				r.players.countTraffic()
				r.spectators.countTraffic()
			}
		})
		if r.players.reservations.count() > 0 {
			occupiedAt = now
		}
		switch {
		case r.failed.Load():
			return ErrRoomFailed.Error()
		case over:
			return reasonMatchOver
		case now.Sub(occupiedAt) >= r.idleTimeout() && r.players.reservations.closeIfEmpty():
			return reasonEmpty
		case start.IsZero():
			start = now
		}
		// The 0.01 keeps rounding from scheduling the tick that has just run again.
		nextTick := int64(now.Sub(start).Seconds()*float64(rate)+0.01) + 1
		timer.Reset(time.Until(start.Add(time.Duration(float64(nextTick) / float64(rate) * float64(time.Second)))))
	}
}

// idleTimeout is how long the room stays open without players: long enough for delayed spectators to see the last one leave.
func (r *Room) idleTimeout() (d time.Duration) {
	if !r.lobby.draining.Load() {
		d = r.lobby.opts.Linger
	}
	if r.spectators.reservations.count() > 0 {
		d = max(d, r.game.Delay)
	}
	return d
}

// update runs one tick, under the room's lock. The server accepts new connections after its Update,
// so that OnUpdate can free a place for them before their handshakes run in the next.
func (r *Room) update(now time.Time) (over bool) {
	server, conns := r.players.server, r.players.takeRoutedConns()
	for _, f := range r.onUpdate {
		f(now)
	}
	began := time.Now()
	over = server.Update(now) != nil
	r.players.releaseRefused()
	for _, conn := range conns {
		server.Accept(conn)
	}
	if over {
		r.unlist()
		r.onUpdate = nil
	}
	if r.relay != nil {
		over = r.updateRelay(now) || over && len(r.spectators.ticketHolders) == 0
	}
	r.game.counters.addTick(time.Since(began))
	return over
}

// unlist stops the room from issuing tickets, and from being found.
func (r *Room) unlist() {
	r.closing.Store(true)
	r.players.reservations.close()
	r.spectators.reservations.close()
	l := r.lobby
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rooms[r.listing.Code] == r {
		delete(l.rooms, r.listing.Code)
		l.publishSoon()
	}
}

func (r *Room) close(reason string) {
	r.unlist()
	r.players.close(reason)
	r.spectators.close(reason)
	for _, f := range r.onClose {
		_ = r.Do(f) // a panic is logged
	}
	l := r.lobby
	l.opts.Log.Info("a room has closed", "room", r.listing.Code, "game", r.listing.Game, "why", reason)
	l.mu.Lock()
	l.roomCount--
	l.mu.Unlock()
	l.runningRooms.Done()
}

// startRelay opens the spectators' server, unless that is open already or the room is closing. It runs under the room's lock.
func (r *Room) startRelay() {
	if r.relay != nil || r.closing.Load() {
		return
	}
	relay, err := record.NewRelay(r.game.Rules, r.players.server, &record.RelayOptions{Delay: r.game.Delay, Server: r.spectators.options()})
	if err != nil {
		panic(err) // New has checked the same rules, delay and options
	}
	r.relay = relay
	r.spectators.attach(relay.Server())
}

// updateRelay reports whether the spectators have seen the match to its end.
func (r *Room) updateRelay(now time.Time) (over bool) {
	for _, conn := range r.spectators.takeRoutedConns() {
		r.relay.Server().Accept(conn)
	}
	over = r.relay.Update(now) != nil
	r.spectators.releaseRefused()
	return over
}
