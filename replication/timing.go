package replication

import (
	"math"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// timing is a client's sense of time.
type timing struct {
	plan    *plan.Plan
	watch   stopwatch
	lead    *clock.Lead
	playout *clock.Playout
	frame   interp.Frame
	running bool // a snapshot of this level has come

	newest   int64 // snapshot
	newestAt time.Duration
	shownAt  time.Duration
	sentTick int64
}

func newTiming(p *plan.Plan) timing {
	return timing{plan: p, lead: clock.NewLead(p), playout: clock.NewPlayout(p)}
}

func (t *timing) enter(now time.Duration, floor int64) {
	t.running, t.newest, t.newestAt = false, floor-1, now
	t.playout.Restart()
}

func (t *timing) expectedSnapshot(now time.Duration) int64 {
	return t.newest + int64((now-t.newestAt).Seconds()*float64(t.plan.SendRate))
}

// hear takes the clocks' samples from a datagram with state.
func (t *timing) hear(now time.Duration, snapshot int64, path *link.Path) {
	if snapshot > t.newest {
		t.running, t.newest, t.newestAt = true, snapshot, now
	}
	tick := float64(t.plan.TickOf(snapshot))
	if echo := path.Echo; echo.Valid {
		t.lead.Sample(t.plan.Ticks(echo.SentAt), tick-t.plan.Ticks(echo.Hold))
	} else if !t.lead.Ready() {
		t.lead.Sample(t.plan.Ticks(now-path.RTT), tick)
	}
}

// advance brings the world up to date with what has been received, and runs the ticks that are due.
func (c *Client) advance() {
	t, m, inst := &c.timing, c.mirror, c.inst
	now, newest, seen := inst.Ticks(inst.Now), inst.TickOf(t.newest), t.frame.RenderTick
	t.frame.RenderTick, t.frame.ServerTick = t.playout.Advance(now, float64(newest))
	if c.disabled&Interpolation != 0 {
		t.frame.RenderTick = float64(newest)
	}
	t.frame.SettledTick, t.frame.BudgetLimited = float64(inst.TickOf(m.Receiver.Settled())), m.Receiver.BudgetLimited()

	ahead := t.lead.Advance(now, c.link.Loss) + tickSlack
	due := min(max(int64(ahead), newest), newest+inst.MaxPredictionTicks()-1)
	if most := int64(inst.Ticks(maxCatchUp)) + 1; due-m.Predictor.Now() > most || newest > m.Predictor.Now() {
		m.Predictor.Skip(max(due-1, newest, m.Predictor.Now()))
		inst.Pass.Tick = m.Predictor.Now()
	}
	inst.EnterStage(plan.Applying)
	m.Settle(t.frame.RenderTick)
	m.Arrive(t.frame.RenderTick)
	m.Announce()
	c.deliverMail()
	m.Depart(t.frame.RenderTick, c.inbox.Awaits)

	inst.EnterStage(plan.Reconciling)
	m.Reconcile()
	inst.EnterStage(plan.Ticking)
	for m.Predictor.Now() < due && c.err == nil {
		lag := 0.0
		if inst.LagCompensated && c.disabled&LagCompensation == 0 {
			lag = min(float64(m.Predictor.Now()+1)-seen, inst.Ticks(plan.MaxRewind))
		}
		m.Tick(lag)
	}
	inst.EnterStage(plan.Reconciling)
	m.Reconcile()
	inst.EnterStage(plan.Checking)
	m.Announce()
	t.frame.Fraction = min(max(ahead-float64(m.Predictor.Now()), 0), 1)
	t.frame.PredictedTick = float64(m.Predictor.Now()-1) + t.frame.Fraction
}

func (c *Client) send() {
	if !c.timing.running {
		c.deliverMail()
	}
	if c.mirror.SendClaims(); c.conn == nil {
		return
	}
	t, inst, tick := &c.timing, c.inst, c.Tick()
	now, interval := inst.Now, time.Second/time.Duration(inst.ClientSendRate)
	turn := func(tick int64) int64 { return tick * int64(inst.ClientSendRate) / int64(inst.TickRate) }
	switch waited := now - c.flushedAt; {
	case c.resuming:
		if waited >= messageInterval {
			_ = c.conn.Send(c.secret.Bytes()) // like a loss; a connection that has ended says so on Receive
			c.flushedAt = now
		}
	case t.running && turn(tick) > turn(t.sentTick):
		t.sentTick = tick
		// Beyond those that can still be in time, it repeats a few for their presses.
		window := int(math.Ceil(t.lead.Margin() + 2*inst.Ticks(interval)))
		if t.lead.Tight {
			window = int(math.Ceil(inst.Ticks(interval)))
		}
		c.flush(now, interval, c.opts.Budget, func() { c.mirror.Uplink.Send(tick, window) })
	case waited >= 2*interval, !t.running && waited >= messageInterval, c.impatient(now, inst.ClientSendRate):
		c.flush(now, interval, c.opts.Budget, nil)
	}
}

func (c *Client) show() {
	c.inst.EnterStage(plan.Showing)
	t := &c.timing
	t.frame.Seconds, t.shownAt = (c.inst.Now - t.shownAt).Seconds(), c.inst.Now
	c.mirror.Show(t.frame)
	c.inst.RunSystems(plan.Pass{Tick: c.Tick(), Seconds: float32(t.frame.Seconds), Mode: plan.Frame})
}
