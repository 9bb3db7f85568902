package replication

import (
	"context"
	"math"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// Run calls Update at every tick until ctx is done; then it closes the server and
// returns nil. If the game closes the server first, it returns [ErrClosed].
func (s *Server) Run(ctx context.Context, listeners ...transport.Listener) error {
	s.Listen(listeners...)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			_ = s.Close(session.ReasonShutDown) // it has logged what was undelivered
			return nil
		case <-timer.C:
		}
		if err := s.Update(time.Now()); err != nil {
			return err
		}
		nextTick := s.inst.Duration(s.inst.Pace.TimeOf(float64(s.inst.Pass.Tick+1)) - s.startTime())
		timer.Reset(min(time.Until(s.stopwatch.Start.Add(nextTick)), s.inst.Duration(1))) // a slowed game still reads and answers
	}
}

// Update reads what clients have sent, runs the ticks that are due, and sends a
// snapshot if one is. The first call runs the first tick. After a stall it makes up
// for a quarter of a second at most. It fails once the server is closed, if it is called
// from a system or callback, or if another server or client has been started on the world.
//
// If the game's code panics and the caller recovers, the next Update does what was left.
func (s *Server) Update(now time.Time) (err error) {
	inst := s.inst
	switch {
	case inst.Updating:
		return plan.ErrNestedUpdate
	case inst.WorldTaken() && !s.world.Closed:
		return plan.ErrWorldTaken
	}
	inst.Updating = true
	defer func() { inst.Updating = false }()
	if playback := s.world.Playback; playback != nil {
		err = s.updatePlayback(now, playback.DueTick)
	} else {
		err = s.update(now)
	}
	inst.RaiseHeldPanic()
	return err
}

func (s *Server) update(now time.Time) error {
	inst := s.inst
	elapsed := s.stopwatch.Advance(now, clock.MaxStep)
	s.sinceUpdate = min(elapsed-inst.Now, session.MaxStall)
	inst.BeginUpdate(elapsed)
	if s.world.Closed {
		s.handshakes.Poll(s.Accept) // Accept refuses them
		s.finishClose()
		return ErrClosed
	}
	s.finishAfterPanic()
	inst.EnterStage(plan.Admitting)
	s.tasks.run()
	s.reportAbsentPlayers()
	s.runHandshakes()
	inst.EnterStage(plan.Receiving)
	for i := 0; i < len(s.peers); i++ {
		s.prefetchReceive(i)
		s.peers[i].receive()
	}
	s.removeLeftPeers()
	s.runTicks()
	if s.world.Closed {
		s.finishClose()
	}
	inst.EnterStage(plan.Idle)
	return nil
}

// finishAfterPanic does what the last Update has left undone, if a callback or system panicked in it.
func (s *Server) finishAfterPanic() {
	tick := s.inst.Pass.Tick
	if s.snapshotDue() && s.inst.TickOfSnapshot(s.inst.LastSnapshotAt(tick)) == tick {
		s.takeSnapshot(true)
	}
	s.calls.Run()
	if s.reading != nil {
		s.reading.handleMessages()
	}
}

// updatePlayback is Update for a server that shows a recording or another server's game.
// It runs the ticks up to dueTick, however little time has passed, in as many steps as catching up takes.
func (s *Server) updatePlayback(now time.Time, dueTick int64) error {
	inst := s.inst
	for again := true; again; again = inst.Pass.Tick < dueTick {
		if err := s.update(now); err != nil {
			return err
		}
	}
	// While no ticks run, clients must still be welcomed and acknowledged.
	for _, p := range s.peers {
		if inst.Now-p.client.FlushedAt >= 2*time.Second/time.Duration(inst.SendRate) { // two snapshots are missing
			s.fanout.flush(p, nil)
		}
	}
	return nil
}

// startTime returns the time, as plan.Pace counts it, at the first Update.
func (s *Server) startTime() float64 { return float64(s.world.StartTick) + s.timeOffset }

// dueTick returns the last tick that this update is to run. Time that it cannot make up for is lost.
func (s *Server) dueTick() int64 {
	inst := s.inst
	limit := inst.Pass.Tick + int64(inst.Ticks(clock.MaxCatchUp)) + 1
	if playback := s.world.Playback; playback != nil {
		return min(playback.DueTick, limit)
	}
	now := s.startTime() + inst.Ticks(inst.Now) + clock.TickSlack
	due := int64(inst.Pace.TickAt(now))
	if due > limit {
		s.timeOffset -= math.Floor(now - inst.Pace.TimeOf(float64(limit)))
	}
	return min(due, limit)
}

// runTicks runs the ticks that are due, and captures and sends their snapshots.
func (s *Server) runTicks() {
	inst, due := s.inst, s.dueTick()
	captured := false
	for inst.Pass.Tick < due && !s.world.Closed {
		s.tick()
		// Of several snapshots in one Update only the last is worth sending, and only a subscriber
		// has a use for the others. Leaving them out lets an overloaded server catch up.
		last := inst.LastSnapshotAt(inst.Pass.Tick) == inst.LastSnapshotAt(due)
		if s.snapshotDue() && (last || len(s.world.Subscribers) > 0) {
			s.takeSnapshot(last)
			captured = true
		}
	}
	if !captured {
		inst.EnterStage(plan.Sending)
		s.fanout.flushMessages()
	}
}

// snapshotDue reports whether the ticks so far call for a snapshot that has not been taken.
func (s *Server) snapshotDue() bool {
	return s.inst.LastSnapshotAt(s.inst.Pass.Tick) > s.world.Store.Now() && !s.world.Closed
}

// takeSnapshot captures the world and gives it to the peers and subscribers. It sends datagrams only if asked to.
func (s *Server) takeSnapshot(send bool) {
	s.inst.EnterStage(plan.Capturing)
	s.world.Capture()
	s.inst.EnterStage(plan.Sending)
	s.fanout.distribute(send)
	for _, subscriber := range s.world.Subscribers {
		subscriber.OnSnapshot()
	}
	s.world.RemoveShortLived()
	s.world.ReleaseOrphans()
}

// tick applies the clients' inputs and writes, and runs the systems once.
func (s *Server) tick() {
	inst := s.inst
	inst.EnterStage(plan.Applying)
	s.world.Adopt()
	s.world.ClearDeadReferences()
	for i := 0; i < len(s.peers); i++ {
		s.prefetchApply(i)
		s.world.ReadingFrom = s.peers[i].client.Sender
		s.peers[i].client.Uplink.Apply(inst.Pass.Tick + 1)
	}
	inst.EnterStage(plan.Ticking)
	s.world.ReadingFrom = nil
	if inst.RunsSystems(inst.Pass.Tick + 1) {
		s.world.Simulate()
	}
	defer s.endTick() // also if a system panics
	inst.RunSystems(plan.Pass{Tick: inst.Pass.Tick + 1, Seconds: inst.TickSeconds()})
}

func (s *Server) endTick() {
	if playback := s.world.Playback; playback != nil {
		playback.AfterTick(s.inst.Pass.Tick)
	}
	s.world.Attachments.Solve()
	s.world.RecordOwn()
}
