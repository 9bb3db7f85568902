package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
)

// Inspector follows one server or client. Like that, it belongs to the goroutine that calls Update.
type Inspector struct {
	inst   *plan.Instance
	side   side
	began  time.Duration
	ledger *ledger
	ranges *ranges
	clock  clock

	errands chan func()   // from other goroutines, to be run at the end of an Update
	stopped chan struct{} // closed by Stop
}

// side is what differs between a server's inspector and a client's.
type side interface {
	// Enter, Before and After are as in a [plan.Probe].
	Enter(plan.Stage)
	Before(system int)
	After(system int)
	// lines returns the sessions: the living ones in order of id, then some that have ended.
	lines() []*line
	stop()
}

// Options adjust an inspector.
type Options struct {
	// CheckSystems, on a client, looks for systems that break the rules of prediction, and lists them in
	// [Report.Offences]. In each Update it replays the last tick twice, and it compares
	// the world before and after each client or frame system. It is slow in a large world.
	CheckSystems bool
}

// Server starts inspecting a server, in place of any earlier inspector. It stops when the server closes.
// The options may be nil; those that are for a client do nothing here.
func Server(s *replication.Server, _ *Options) *Inspector {
	in := newInspector(plan.InstanceOf(s), s.Faults)
	return in.start(newHost(in, s))
}

// Client starts inspecting a client, in place of any earlier inspector. It stops when the session ends.
// The client tells its server what it finds; if that is inspected too, it shows the
// findings and answers whether inputs were late. The options may be nil.
func Client(c *replication.Client, opts *Options) *Inspector {
	in := newInspector(plan.InstanceOf(c), c.Faults)
	return in.start(newGuest(in, c, opts != nil && opts.CheckSystems))
}

func newInspector(inst *plan.Instance, faults func() []codec.Fault) *Inspector {
	if inst.Probe != nil {
		inst.Probe.Detach()
	}
	return &Inspector{
		inst: inst, began: inst.Now, ledger: newLedger(inst.Plan), ranges: newRanges(inst.Plan, faults), clock: newClock(inst),
		errands: make(chan func(), 8), stopped: make(chan struct{}),
	}
}

func (in *Inspector) start(s side) *Inspector {
	in.side = s
	in.inst.Probe = &plan.Probe{EnterStage: in.enterStage, BeforeSystem: in.beforeSystem, AfterSystem: in.afterSystem, Detach: in.Stop}
	return in
}

// Stop ends the inspection, and its cost. The report stays as it is.
func (in *Inspector) Stop() {
	if in.hasStopped() {
		return
	}
	in.side.stop()
	in.ranges.freeze()
	in.inst.Probe = nil
	close(in.stopped)
}

func (in *Inspector) hasStopped() bool {
	select {
	case <-in.stopped:
		return true
	default:
		return false
	}
}

// Report returns what has been found so far. It shares nothing with the inspector.
func (in *Inspector) Report() Report {
	r := Report{Elapsed: in.clock.now - in.began, Ranges: in.ranges.list()}
	r.Sent, r.Received = in.ledger.costs()
	r.Stages, r.Systems = in.clock.timings()
	for _, l := range in.side.lines() {
		r.Mispredictions, r.Offences = append(r.Mispredictions, l.mispredictions...), append(r.Offences, l.offences...)
	}
	slices.SortStableFunc(r.Mispredictions, func(a, b Misprediction) int { return cmp.Compare(a.Tick, b.Tick) })
	return r
}

// enterStage counts what the inspector itself does as a stage of its own.
func (in *Inspector) enterStage(stage plan.Stage) {
	in.clock.enter(inspecting, in.ledger.takeTime())
	in.side.Enter(stage)
	switch stage {
	case plan.Closed:
		in.Stop()
	case plan.Idle:
		for range len(in.errands) {
			(<-in.errands)()
		}
	}
	in.clock.enter(stage, 0)
}

func (in *Inspector) beforeSystem(system int) {
	in.clock.aside(in.side.Before, system)
}

func (in *Inspector) afterSystem(system int) {
	in.clock.ran(system)
	in.clock.aside(in.side.After, system)
}
