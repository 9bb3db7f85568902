package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
)

// Inspector follows one server or client. It belongs to the goroutine that calls their Update.
type Inspector struct {
	inst      *plan.Instance
	side      side
	began     time.Duration
	bandwidth *bandwidth
	ranges    *rangeTracker
	profiler  profiler

	tasks   chan func()   // sent by other goroutines, and run at the end of an Update
	stopped chan struct{} // closed by Stop
}

// side is what differs between a server's inspector and a client's. Its first three methods follow [plan.Probe].
type side interface {
	enterStage(plan.Stage)
	beforeSystem(system int)
	afterSystem(system int)
	// sessions returns the open sessions in order of peer id, then some that have ended.
	sessions() []*sessionLog
	stop()
}

// Options adjust an inspector.
type Options struct {
	// CheckSystems, on a client, looks for systems that break the rules of prediction, and lists them in
	// [Report.Offences]. In each Update it replays the last tick twice, and it compares
	// the world before and after each client or frame system. On a server it looks for systems that change a dormant
	// entity without ecs.MarkChanged, by comparing all of those after each system. It is slow in a large world.
	CheckSystems bool
}

// Server starts inspecting a server, in place of any earlier inspector. It stops when the server closes.
// The options may be nil.
func Server(s *replication.Server, opts *Options) *Inspector {
	in := newInspector(plan.InstanceOf(s), s.Faults)
	side := &serverSide{Inspector: in, server: s}
	if opts != nil && opts.CheckSystems {
		side.marks = newMarkChecker(in.inst, plan.Unwrap(s))
	}
	side.tapNewClients()
	in.side = side
	return in
}

// Client starts inspecting a client, in place of any earlier inspector. It stops when the session ends.
// The client tells its server what it finds; if that is inspected too, it shows the
// findings and answers whether inputs were late. The options may be nil.
func Client(c *replication.Client, opts *Options) *Inspector {
	in := newInspector(plan.InstanceOf(c), c.Faults)
	in.side = newClientSide(in, c, opts != nil && opts.CheckSystems)
	return in
}

// newInspector takes over an instance's probe. The caller sets its side.
func newInspector(inst *plan.Instance, faults func() []codec.Fault) *Inspector {
	if inst.Probe != nil {
		inst.Probe.Detach()
	}
	in := &Inspector{
		inst: inst, began: inst.Now, bandwidth: &bandwidth{plan: inst.Plan, sent: bitstats.New(), received: bitstats.New()},
		ranges: newRangeTracker(inst.Plan, faults), profiler: newProfiler(inst), tasks: make(chan func(), 8), stopped: make(chan struct{}),
	}
	inst.Probe = &plan.Probe{EnterStage: in.onStage, BeforeSystem: in.onSystemStart, AfterSystem: in.onSystemEnd, Detach: in.Stop}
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
	r := Report{Elapsed: in.profiler.now - in.began, Ranges: in.ranges.list()}
	r.Sent, r.Received = costsOf(in.bandwidth.sent), costsOf(in.bandwidth.received)
	r.Stages, r.Systems = in.profiler.timings()
	for _, l := range in.side.sessions() {
		r.Mispredictions = append(r.Mispredictions, l.mispredictions...)
		r.Offences = append(r.Offences, l.offences...)
	}
	if server, ok := in.side.(*serverSide); ok && server.marks != nil {
		r.Offences = append(r.Offences, server.marks.offences...)
	}
	slices.SortStableFunc(r.Mispredictions, func(a, b Misprediction) int { return cmp.Compare(a.Tick, b.Tick) })
	return r
}

// onStage does the inspector's work between two stages, and times that work as a stage of its own.
func (in *Inspector) onStage(stage plan.Stage) {
	in.profiler.enterStage(inspecting, in.bandwidth.spent)
	in.bandwidth.spent = 0
	in.side.enterStage(stage)
	switch stage {
	case plan.Closed:
		in.Stop()
	case plan.Idle:
		for range len(in.tasks) {
			task := <-in.tasks
			task()
		}
	}
	in.profiler.enterStage(stage, 0)
}

func (in *Inspector) onSystemStart(system int) {
	in.profiler.lap(in.profiler.stage)
	in.side.beforeSystem(system)
	in.profiler.lap(inspecting)
}

func (in *Inspector) onSystemEnd(system int) {
	in.profiler.endSystem(system)
	in.side.afterSystem(system)
	in.profiler.lap(inspecting)
}
