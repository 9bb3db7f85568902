package client

import (
	"math"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/session"
)

// minStall is the time between two Updates from which on the clocks are set anew.
// A frame must also be several times as long as the last, so that a client whose frames are all slow keeps its clocks.
const minStall = 1200 * time.Millisecond

// timing is a client's clocks, and what it has told them. They count real time, in ticks at full speed. The game's pace turns that into its own ticks.
type timing struct {
	inst      *plan.Instance
	stopwatch clock.Stopwatch
	lead      *clock.Lead
	playout   *clock.Playout

	running    bool          // a snapshot of this level has come
	newest     int64         // the number of the newest snapshot that has come
	newestAt   time.Duration // when that came
	shownAt    time.Duration // when the last frame was shown
	renderTick float64       // of the last frame
	sentTick   int64         // the last whose inputs have been sent
	waited     time.Duration // the time so far, of which each frame counts at most session.MaxStall
	frame      time.Duration // between the last two Updates
	stallEnd   time.Duration // a datagram sent before this says nothing of where the server's clock is now
}

// beginFrame returns the time elapsed by now. Of the time since the last frame, it counts at most longest.
func (t *timing) beginFrame(now time.Time, longest time.Duration) time.Duration {
	before := t.stopwatch.Elapsed
	elapsed := t.stopwatch.Advance(now, longest)
	t.waited += min(elapsed-before, session.MaxStall)
	lastFrame := t.frame
	t.frame = elapsed - before
	if t.frame > max(minStall, 3*lastFrame) {
		t.lead.Skip(t.inst.Ticks(t.frame))
		t.stallEnd = elapsed
	}
	return elapsed
}

// startLevel stops the ticks until a snapshot of the new level has come.
func (t *timing) startLevel(now time.Duration, firstSnapshot int64) {
	t.renderTick = 0
	t.running, t.newest, t.newestAt = false, firstSnapshot-1, now
	t.playout.Restart()
}

// expectedSnapshot estimates the server's newest snapshot.
func (t *timing) expectedSnapshot(now time.Duration) int64 {
	return t.newest + int64((now-t.newestAt).Seconds()*float64(t.inst.SendRate))
}

// sample tells the clocks of a datagram with state.
func (t *timing) sample(now time.Duration, snapshot int64, path *link.Path) {
	if snapshot == t.newest {
		t.playout.NotePart()
	}
	if snapshot > t.newest {
		t.running, t.newest, t.newestAt = true, snapshot, now
	}
	tick := t.inst.Pace.TimeOf(float64(t.inst.TickOfSnapshot(snapshot)))
	if echo := path.RTTSample; echo.Valid && echo.SentAt >= t.stallEnd {
		t.lead.Sample(t.inst.Ticks(echo.SentAt), tick-t.inst.Ticks(echo.AckDelay))
	} else if !t.lead.Ready() {
		t.lead.Sample(t.inst.Ticks(now-path.RTT), tick)
	}
}

// changePace applies changes of pace. If snapshots from after one have come first, the clocks were told wrong times for those, and start over.
func (t *timing) changePace(m *control.Pace, roundTrip time.Duration) error {
	inst, newest := t.inst, float64(t.inst.TickOfSnapshot(t.newest))
	told := inst.Pace.TimeOf(newest)
	if err := m.ApplyTo(inst); err != nil {
		return err
	}
	if actual := inst.Pace.TimeOf(newest); t.running && math.Abs(actual-told) > t.snapshotInterval() {
		lead := clock.NewLead(inst.Plan)
		lead.NoLossMargin = t.lead.NoLossMargin
		lead.Sample(inst.Ticks(t.newestAt-roundTrip), actual)
		t.lead, t.playout = lead, clock.NewPlayout(inst.Plan)
	}
	return nil
}

// snapshotInterval returns the ticks between two snapshots.
func (t *timing) snapshotInterval() float64 {
	return float64(t.inst.TickRate) / float64(t.inst.SendRate)
}

// slowness returns by how much longer than at full speed the snapshot after the newest takes to come.
func (t *timing) slowness() float64 {
	if len(t.inst.Pace) == 0 {
		return 0
	}
	tick, interval := float64(t.inst.TickOfSnapshot(t.newest)), t.snapshotInterval()
	return t.inst.Pace.TimeOf(tick+interval) - t.inst.Pace.TimeOf(tick) - interval
}

// advancePlayout returns the tick to show, and the one that a snapshot arriving now would have. The playout's delay is one
// snapshot's interval and some jitter. Only the interval grows in a slowed game, so the playout is told that each snapshot lasts longer.
func (t *timing) advancePlayout() (renderTick, serverTick float64) {
	pace, newest := t.inst.Pace, float64(t.inst.TickOfSnapshot(t.newest))
	t.playout.Slowness = t.slowness()
	renderTick, serverTick = t.playout.Advance(t.inst.Ticks(t.inst.Now), pace.TimeOf(newest)+t.playout.Slowness)
	if len(pace) > 0 {
		renderTick = pace.TickAt(renderTick+t.snapshotInterval()) - t.snapshotInterval()
		renderTick = min(max(renderTick, t.renderTick), newest)
	}
	t.renderTick = renderTick
	return renderTick, pace.TickAt(serverTick)
}
