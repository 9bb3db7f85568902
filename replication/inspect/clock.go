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

// clock times stages and systems.
type clock struct {
	inst *plan.Instance
	now  time.Duration // the site's, at its last Update

	stage   plan.Stage
	since   time.Time // when the stage, or the system in it, last took over
	spent   [len(stageNames)]time.Duration
	stages  [len(stageNames)]Timing
	systems []Timing
}

func newClock(inst *plan.Instance) clock {
	c := clock{inst: inst, now: inst.Now, since: time.Now()}
	for stage, name := range stageNames {
		c.stages[stage].Name = name
	}
	for _, s := range inst.Systems {
		name, _ := describe(s)
		c.systems = append(c.systems, Timing{Name: name})
	}
	return c
}

// describe returns the name of a system's function, and where that is.
func describe(s plan.System) (name, source string) {
	f := runtime.FuncForPC(reflect.ValueOf(s.Func).Pointer())
	name, isMethod := strings.CutSuffix(path.Base(f.Name()), "-fm")
	if isMethod {
		return name, "" // the compiler has wrapped it, in no file
	}
	file, line := f.FileLine(f.Entry())
	return name, fmt.Sprintf("%s:%d", path.Base(file), line)
}

// lap charges the time since the last lap to a stage, and returns it.
func (c *clock) lap(stage plan.Stage) time.Duration {
	now := time.Now()
	d := now.Sub(c.since)
	c.spent[stage], c.since = c.spent[stage]+d, now
	return d
}

// enter starts a stage. Of the one that ends, some time was the inspector's.
func (c *clock) enter(stage plan.Stage, inspected time.Duration) {
	c.lap(c.stage)
	inspected = min(inspected, c.spent[c.stage])
	c.spent[c.stage] -= inspected
	c.spent[inspecting] += inspected
	if c.stage, c.now = stage, c.inst.Now; stage != plan.Idle {
		return
	}
	for s, d := range c.spent {
		if d > 0 && stageNames[s] != "" {
			c.stages[s].add(d)
		}
	}
	clear(c.spent[:])
}

// aside does some of the inspector's work in the middle of a stage.
func (c *clock) aside(work func(system int), system int) {
	c.lap(c.stage)
	work(system)
	c.lap(inspecting)
}

// ran ends a run of a system. Those that the inspector has brought about do not count.
func (c *clock) ran(system int) {
	if d := c.lap(c.stage); c.stage != inspecting {
		c.systems[system].add(d)
	}
}

func (c *clock) timings() (stages, systems []Timing) {
	unused := func(t Timing) bool { return t.Runs == 0 }
	return slices.DeleteFunc(slices.Clone(c.stages[:]), unused), slices.DeleteFunc(slices.Clone(c.systems), unused)
}
