package serverworld

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
)

// noPaceChange is a Client's paceFrom while it has been told of every change.
const noPaceChange = math.MaxInt64

// ChangePace changes the game's pace, and has the clients and subscribers told.
func (w *World) ChangePace(change plan.PaceChange) {
	w.inst.ChangePace(change)
	for _, c := range w.Clients {
		c.paceFrom = min(c.paceFrom, change.Tick)
	}
	for _, s := range w.Subscribers {
		if s.OnPace != nil {
			s.OnPace(change)
		}
	}
}

// SendPace queues the changes of pace that a client has yet to be told, unless it is far behind with its control messages.
func (w *World) SendPace(c *Client) {
	if c.paceFrom == noPaceChange || c.Link.Backlog(control.Channel) > MaxControlBacklog/2 {
		return
	}
	if first := slices.IndexFunc(w.inst.Pace, func(change plan.PaceChange) bool { return change.Tick >= c.paceFrom }); first >= 0 {
		control.Send(c.Link, &control.Pace{Changes: w.inst.Pace[first:]})
	}
	c.paceFrom = noPaceChange
}
