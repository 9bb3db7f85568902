package lobby

import "time"

const (
	shutDown  = "the server has shut down"
	deserted  = "the room has closed, as nobody was playing"
	matchOver = "the match is over"
)

// open sets a room up, shows it to first before anybody else can know of it, and starts it.
func (l *Lobby) open(g *hosted, title string, private bool, first func(*Room)) error {
	if err := l.reserve(); err != nil {
		return err
	}
	r := newRoom(l, g, title, private)
	if err := r.Do(r.setUp); err != nil {
		r.close(err.Error())
		return err
	}
	first(r)
	l.mu.Lock()
	l.rooms[r.listing.Code] = r
	l.mu.Unlock()
	l.opts.Log.Info("a room has opened", "room", r.listing.Code, "game", r.listing.Game)
	go func() { r.close(r.run()) }()
	return nil
}

// reserve counts a room, which [Room.close] undoes.
func (l *Lobby) reserve() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.draining.Load():
		return ErrDraining
	case l.count >= l.opts.MaxRooms:
		return ErrRoomLimit
	case !l.openings.Allow():
		return ErrTooOften
	}
	l.count++
	l.running.Add(1)
	return nil
}

// run updates the room at every tick, and returns why that has come to an end.
func (r *Room) run() (reason string) {
	l, rate := r.lobby, r.game.Rules.TickRate()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var start, counted time.Time
	occupied := time.Now()
	for {
		select {
		case <-l.life.Done():
			return shutDown
		case <-timer.C:
		}
		var now time.Time
		var over bool
		_ = r.Do(func() {
			if now = time.Now(); r.failed.Load() {
				return
			}
			if over = r.update(now); now.Sub(counted) >= time.Second {
				counted = now
				r.players.countTraffic()
				r.spectators.countTraffic()
			}
		})
		if r.players.seats.count() > 0 {
			occupied = now
		}
		switch {
		case r.failed.Load():
			return ErrRoomFailed.Error()
		case over:
			return matchOver
		case now.Sub(occupied) >= r.patience() && r.players.seats.close(false):
			return deserted
		case start.IsZero():
			start = now
		}
		next := float64(int64(now.Sub(start).Seconds()*float64(rate)+0.01)+1) / float64(rate)
		timer.Reset(time.Until(start.Add(time.Duration(next * float64(time.Second)))))
	}
}

// patience is how long the room stays open without players. Spectators get to see the last of them leave.
func (r *Room) patience() (d time.Duration) {
	if r.lobby.Ready() {
		d = r.lobby.opts.Linger
	}
	if r.spectators.seats.count() > 0 {
		d = max(d, r.game.Delay)
	}
	return d
}

// update runs under the lock. Callers are heard only in the next, so that OnUpdate has had its chance to make room for them.
func (r *Room) update(now time.Time) (over bool) {
	server, callers := r.players.server, r.players.callers()
	for _, f := range r.onUpdate {
		f(now)
	}
	began := time.Now()
	over = server.Update(now) != nil
	for _, conn := range callers {
		server.Accept(conn)
	}
	if over {
		r.unlist()
		r.onUpdate = nil
	}
	if r.relay != nil {
		over = r.updateRelay(now) || over && len(r.spectators.people) == 0
	}
	r.game.tally.tick(time.Since(began))
	return over
}

func (r *Room) unlist() {
	r.closing.Store(true)
	r.players.seats.close(true)
	r.spectators.seats.close(true)
	l := r.lobby
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rooms[r.listing.Code] == r {
		delete(l.rooms, r.listing.Code)
		l.touch()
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
	l.count--
	l.mu.Unlock()
	l.running.Done()
}
