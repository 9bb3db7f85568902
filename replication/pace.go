package replication

import (
	"fmt"
	"math"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// A change of speed is announced ahead, so that clients, who run ahead too, can make it at the same tick.
const (
	noticeMargin = 150 * time.Millisecond // beyond the longest round trip
	maxNotice    = time.Second
)

// Pause stops the game after the tick that is running or has last run. Until Unpause no system
// runs but frame systems, ticks are not counted, and the players' presses are dropped.
// Players still join and leave, messages and callbacks go on, and what the game writes to the world is sent.
func (s *Server) Pause() {
	s.paused = true
	s.changePace(s.inst.Pass.Tick, 0)
}

// Unpause ends a pause. The game goes on once all clients can have heard: after the longest round trip and 150 ms, but within a second.
// It then waits until the pause has lasted a whole number of snapshots.
func (s *Server) Unpause() {
	if s.paused {
		s.paused = false
		s.changePace(s.inStepWithSnapshots(s.tickAfterNotice()), s.speed)
	}
}

// inStepWithSnapshots returns the first tick from one on at which a pause has lasted a whole number of snapshots.
// Snapshots then keep falling on the same of the game's own ticks, which recordings rely on.
func (s *Server) inStepWithSnapshots(tick int64) int64 {
	for (tick-s.inst.Pace.NumberOf(tick))*int64(s.inst.SendRate)%int64(s.inst.TickRate) != 0 && s.inst.Pace.SpeedAt(tick+1) == 0 {
		tick++
	}
	return tick
}

// SetSpeed slows the game down to a share of its tick rate, from 0.1 to 1. Its ticks stay the same, [ecs.Tick.Seconds]
// included, and come less often. The change takes as long as that of Unpause. In a pause it sets the speed that follows.
func (s *Server) SetSpeed(speed float64) error {
	if !(speed >= plan.MinSpeed && speed <= 1) { // NaN too
		return fmt.Errorf("the speed is %v; make it from %v to 1, or call Pause", speed, plan.MinSpeed)
	}
	if speed != s.speed && !s.paused {
		s.changePace(s.tickAfterNotice(), speed)
	}
	s.speed = speed
	return nil
}

// Speed returns the share of its tick rate at which the game runs at present. It is 0 in a pause.
func (s *Server) Speed() float64 { return s.inst.Pace.SpeedAt(s.inst.Pass.Tick + 1) }

// Speed is [Server.Speed] as of this client's next tick.
func (c *Client) Speed() float64 { return c.inner.Instance.Pace.SpeedAt(c.inner.Predictor.Now() + 1) }

// changePace gives the ticks after one a speed. A playback or a relay has the pace of what it shows.
func (s *Server) changePace(tick int64, speed float64) {
	if s.world.Playback == nil {
		s.world.ChangePace(s.inst.Pace.Change(tick, speed))
	}
}

// tickAfterNotice returns the first tick that no client can have run by the time that it hears from the server.
// That is never before a change that has been announced already.
func (s *Server) tickAfterNotice() int64 {
	var notice time.Duration
	for _, p := range s.peers {
		notice = max(notice, p.client.Link.RTT+noticeMargin)
	}
	pace, now := s.inst.Pace, s.inst.Pass.Tick
	tick := int64(math.Round(pace.TickAt(pace.TimeOf(float64(now)) + s.inst.Ticks(min(notice, maxNotice)))))
	if len(s.peers) > 0 {
		tick++ // the present tick may be nearly over
	}
	if len(pace) > 0 {
		tick = max(tick, pace[len(pace)-1].Tick)
	}
	return tick
}

// sendRate returns how many snapshots are taken in a second at present.
func (s *Server) sendRate() float64 {
	return float64(s.inst.SendRate) * s.inst.Pace.RateAt(s.inst.Pass.Tick+1)
}
