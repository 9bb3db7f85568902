package lobby

import (
	"time"

	"github.com/oyako-net/oyako/replication/record"
)

// startRelay opens the spectators' server, unless that is open already or the room is closing. It runs under the lock.
func (r *Room) startRelay() {
	if r.relay != nil || r.closing.Load() {
		return
	}
	relay, err := record.NewRelay(r.game.Rules, r.players.server, &record.RelayOptions{Delay: r.game.Delay, Server: r.spectators.options()})
	if err != nil {
		panic(err) // New has tried the same rules, delay and options
	}
	r.relay = relay
	r.spectators.attach(relay.Server())
}

// updateRelay reports whether the spectators have seen the match to its end.
func (r *Room) updateRelay(now time.Time) (over bool) {
	for _, conn := range r.spectators.callers() {
		r.relay.Server().Accept(conn)
	}
	return r.relay.Update(now) != nil
}
