package inspect

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/clientworld"
)

const (
	noteInterval    = 100 * time.Millisecond
	summaryInterval = time.Second
	// These keep the longest note within maxNoteBytes.
	doubtsPerNote   = 12
	offencesPerNote = 8
	rangesPerNote   = 32
)

// guest is the side of a client.
type guest struct {
	*Inspector
	client  *replication.Client
	mirror  *clientworld.World
	line    *line
	checker *checker // nil unless systems are checked

	pausedAt              int64   // the last tick that a test kept from running; the server pauses at another
	count                 int64   // of all mispredictions so far
	untold                []doubt // the last of them
	told                  [maxOffences]int64
	notedAt, summarisedAt time.Duration
}

func newGuest(in *Inspector, c *replication.Client, check bool) *guest {
	l, m := plan.Unwrap(c).Session.Link, plan.Unwrap(c).World
	g := &guest{Inspector: in, client: c, mirror: m, line: newLine(in, l, m.Uplink.Measure, m.Receiver.Measure)}
	g.line.Name, g.line.State = "this client", "connected"
	m.Predictor.OnMisprediction(g.mistaken)
	if check {
		g.checker = newChecker(g)
	}
	return g
}

func (g *guest) Before(system int) {
	if g.checker != nil {
		g.checker.before(system)
	}
}

func (g *guest) After(system int) {
	if g.inst.Systems[system].Type == plan.ClientSystem {
		g.sampleRanges()
	}
	if g.checker != nil {
		g.checker.after(system)
	}
}

func (g *guest) Enter(stage plan.Stage) {
	switch {
	case stage == plan.Receiving:
		g.sampleRanges()
	case stage == plan.Checking && g.inst.Paused:
		g.pausedAt = g.client.Tick()
	case stage == plan.Checking && g.checker != nil:
		g.checker.repeat()
	case stage == plan.Idle && g.inst.Self != 0:
		g.line.Peer = g.inst.Self
		g.line.sample(g.inst.Now, g.client.Stats)
		g.line.readNotes(g.take)
		g.tell()
	}
}

func (g *guest) sampleRanges() {
	g.mirror.Entities.Mine(func(e *donburi.Entry) bool {
		g.ranges.sampleWritten(e)
		return false
	})
}

func (g *guest) mistaken(m predict.Misprediction) {
	found := func(component, field, predicted, actual string) {
		d := doubt{Misprediction{g.client.ID(), m.Tick, ecs.NetID(m.Meta.ID), component, field, predicted, actual, Unknown}, m.Since}
		d.tidy()
		g.line.mispredicted(d.Misprediction)
		g.count, g.untold = g.count+1, keepLast(append(g.untold, d), maxMispredictions)
	}
	switch {
	case m.Since < g.pausedAt:
	case m.Spec == nil:
		found("", "", absent, present)
	case m.Predicted == nil:
		found(m.Spec.Name, "", absent, present)
	case m.Actual == nil:
		found(m.Spec.Name, "", present, absent)
	default:
		for _, f := range m.Fields {
			found(m.Spec.Name, f.Name, show(g.inst.World, f.Value(m.Predicted)), show(g.inst.World, f.Value(m.Actual)))
		}
	}
}

// tell sends the server what it has not been told.
func (g *guest) tell() {
	now, l := g.inst.Now, g.line.link
	if now-g.notedAt < noteInterval || congested(l) {
		return
	}
	if n := min(len(g.untold), doubtsPerNote); n > 0 {
		(&note{First: g.count - int64(len(g.untold)), Doubts: g.untold[:n]}).send(l)
		g.untold, g.notedAt = keepLast(g.untold, len(g.untold)-n), now
	}
	if now-g.summarisedAt < summaryInterval {
		return
	}
	g.summarisedAt = now
	if changed := g.ranges.changes(rangesPerNote); len(changed) > 0 {
		(&note{Ranges: changed}).send(l)
	}
	for from := 0; from < len(g.line.offences); from += offencesPerNote {
		var changed []Offence
		for i := from; i < min(from+offencesPerNote, len(g.line.offences)); i++ {
			if o := g.line.offences[i]; o.Count != g.told[i] {
				changed, g.told[i] = append(changed, o), o.Count
			}
		}
		if len(changed) > 0 {
			(&note{Offences: changed}).send(l)
		}
	}
}

func (g *guest) take(n *note) {
	kept := g.line.mispredictions
	for i, input := range n.Inputs {
		if at := n.First + int64(i) - (g.count - int64(len(kept))); at >= 0 && at < int64(len(kept)) {
			kept[at].Input = min(input, Late)
		}
	}
}

func (g *guest) lines() []*line { return []*line{g.line} }

func (g *guest) stop() {
	g.line.end()
	g.mirror.Predictor.OnMisprediction(nil)
}
