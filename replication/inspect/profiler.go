package inspect

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// inspecting is the stage of the inspector's own work.
const inspecting = plan.Closed + 1

var stageNames = [...]string{
	plan.Admitting: "admit", plan.Receiving: "receive", plan.Applying: "apply", plan.Reconciling: "reconcile", plan.Ticking: "tick",
	plan.Checking: "announce", plan.Capturing: "capture", plan.Sending: "send", plan.Showing: "display", inspecting: "inspector",
}

// profiler measures the wall-clock time of stages and systems.
type profiler struct {
	inst *plan.Instance
	now  time.Duration // inst.Now, as of its last Update

	stage    plan.Stage // the one under way
	lapStart time.Time
	spent    [len(stageNames)]time.Duration // in this Update, by stage
	stages   [len(stageNames)]Timing
	systems  []Timing
}

func newProfiler(inst *plan.Instance) profiler {
	p := profiler{inst: inst, now: inst.Now, lapStart: time.Now()}
	for _, s := range inst.Systems {
		name, _ := describeSystem(s)
		p.systems = append(p.systems, Timing{Name: name})
	}
	return p
}

// describeSystem returns the name of a system's function, and its file and line.
func describeSystem(s plan.System) (name, source string) {
	f := runtime.FuncForPC(reflect.ValueOf(s.Func).Pointer())
	name, isMethod := strings.CutSuffix(path.Base(f.Name()), "-fm")
	if isMethod {
		return name, "" // a method value is a generated wrapper, which has no source file
	}
	file, line := f.FileLine(f.Entry())
	return name, fmt.Sprintf("%s:%d", path.Base(file), line)
}

// lap charges the time since the last lap to a stage, and returns it.
func (p *profiler) lap(stage plan.Stage) time.Duration {
	now := time.Now()
	d := now.Sub(p.lapStart)
	p.spent[stage] += d
	p.lapStart = now
	return d
}

// enterStage ends the stage under way, of which inspectorTime is charged to the inspector instead, and starts
// another. Entering Idle ends the Update, and adds its times to the totals.
func (p *profiler) enterStage(stage plan.Stage, inspectorTime time.Duration) {
	p.lap(p.stage)
	inspectorTime = min(inspectorTime, p.spent[p.stage])
	p.spent[p.stage] -= inspectorTime
	p.spent[inspecting] += inspectorTime
	p.stage, p.now = stage, p.inst.Now
	if stage != plan.Idle {
		return
	}
	for s, d := range p.spent {
		if d > 0 && stageNames[s] != "" {
			p.stages[s].Name = stageNames[s]
			p.stages[s].add(d)
		}
	}
	clear(p.spent[:])
}

// endSystem times a run of a system, unless the run is part of the checker's replays.
func (p *profiler) endSystem(system int) {
	d := p.lap(p.stage)
	if p.stage != inspecting {
		p.systems[system].add(d)
	}
}

func (p *profiler) timings() (stages, systems []Timing) {
	unused := func(t Timing) bool { return t.Runs == 0 }
	return slices.DeleteFunc(slices.Clone(p.stages[:]), unused), slices.DeleteFunc(slices.Clone(p.systems), unused)
}
