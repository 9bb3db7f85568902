package inspect

import (
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/clientworld"
)

const (
	queryInterval   = 100 * time.Millisecond // the least time between two notes of mispredictions
	summaryInterval = time.Second            // the same for ranges and offences
)

// clientSide inspects a client: it logs the session and its mispredictions, and reports them to the server.
type clientSide struct {
	*Inspector
	client  *replication.Client
	world   *clientworld.World
	log     *sessionLog
	presses *pressFinder
	checker *checker // nil without Options.CheckSystems

	// lastSkipped is the last tick that a test kept from running. The server turns systems off
	// at another tick, so mispredictions that reach back before it are ignored.
	lastSkipped        int64
	mispredictionCount int64                // of all so far; notes number them by it
	unsent             []mispredictionQuery // the newest of them
	sentCounts         [maxOffences]int64   // the Count last sent for each of log.offences

	queriesSentAt, summarySentAt time.Duration
}

func newClientSide(in *Inspector, client *replication.Client, checkSystems bool) *clientSide {
	link, world := plan.Unwrap(client).Session.Link, plan.Unwrap(client).World
	c := &clientSide{Inspector: in, client: client, world: world, log: newSessionLog(in, link, world.Uplink.Measure, world.Receiver.Measure)}
	c.log.name = "this client"
	c.presses = newPressFinder(c)
	world.Predictor.OnMisprediction(c.onMisprediction)
	if checkSystems {
		c.checker = newChecker(c)
	}
	return c
}

func (c *clientSide) beforeSystem(system int) {
	if c.checker != nil {
		c.checker.checkBefore(system)
	}
}

func (c *clientSide) afterSystem(system int) {
	if c.inst.Systems[system].Type == plan.ClientSystem {
		c.sampleRanges()
	}
	if c.checker != nil {
		c.checker.checkAfter(system)
	}
}

func (c *clientSide) enterStage(stage plan.Stage) {
	switch {
	case stage == plan.Receiving:
		c.sampleRanges()
		c.presses.beforeTicks()
	case stage == plan.Showing:
		c.presses.afterTicks()
	case stage == plan.Checking && c.inst.SystemsOff:
		c.lastSkipped = c.inst.Pass.Tick
	case stage == plan.Checking && c.checker != nil:
		c.checker.replayTwice()
	case stage == plan.Idle && c.inst.Self != 0:
		c.log.peerID = c.inst.Self
		c.log.takeSample(c.inst.Now, c.client.Stats)
		c.log.readNotes(c.handleNote)
		c.sendNotes()
	}
}

// sampleRanges records the values that this client writes to its own entities.
func (c *clientSide) sampleRanges() {
	c.world.Entities.Mine(func(e *donburi.Entry) bool {
		c.ranges.sample(e, true)
		return false // matches none, so that all are visited
	})
}

func (c *clientSide) onMisprediction(m predict.Misprediction) {
	add := func(component, field, predicted, actual string) {
		q := mispredictionQuery{Misprediction{c.client.ID(), m.Tick, ecs.NetID(m.Meta.ID), component, field, predicted, actual, Unknown}, m.Since}
		q.sanitize()
		c.log.addMisprediction(q.Misprediction)
		c.mispredictionCount++
		c.unsent = keepLast(append(c.unsent, q), maxMispredictions)
	}
	switch {
	case m.Since < c.lastSkipped:
	case m.Spec == nil:
		add("", "", absent, present)
	case m.Predicted == nil:
		add(m.Spec.Name, "", absent, present)
	case m.Actual == nil:
		add(m.Spec.Name, "", present, absent)
	default:
		for _, f := range m.Fields {
			add(m.Spec.Name, f.Name, formatValue(c.inst.World, f.Value(m.Predicted)), formatValue(c.inst.World, f.Value(m.Actual)))
		}
	}
}

// sendNotes sends the server the findings that are new, as far as the intervals and the link allow.
func (c *clientSide) sendNotes() {
	now, link := c.inst.Now, c.log.link
	if now-c.queriesSentAt < queryInterval || congested(link) {
		return
	}
	if n := min(len(c.unsent), queriesPerNote); n > 0 {
		note{First: c.mispredictionCount - int64(len(c.unsent)), Queries: c.unsent[:n]}.send(link)
		c.unsent = slices.Delete(c.unsent, 0, n)
		c.queriesSentAt = now
	}
	if now-c.summarySentAt < summaryInterval {
		return
	}
	c.summarySentAt = now
	if updates := c.ranges.takeUpdates(rangesPerNote); len(updates) > 0 {
		note{Ranges: updates}.send(link)
	}
	for from := 0; from < len(c.log.offences); from += offencesPerNote {
		var changed []Offence
		for i := from; i < min(from+offencesPerNote, len(c.log.offences)); i++ {
			if o := c.log.offences[i]; o.Count != c.sentCounts[i] {
				changed = append(changed, o)
				c.sentCounts[i] = o.Count
			}
		}
		if len(changed) > 0 {
			note{Offences: changed}.send(link)
		}
	}
}

// handleNote writes the server's answers into those mispredictions that the log still holds.
func (c *clientSide) handleNote(n *note) {
	kept := c.log.mispredictions
	firstKept := c.mispredictionCount - int64(len(kept))
	for i, input := range n.Inputs {
		if at := n.First + int64(i) - firstKept; at >= 0 && at < int64(len(kept)) {
			kept[at].Input = min(input, Late)
		}
	}
}

func (c *clientSide) sessions() []*sessionLog { return []*sessionLog{c.log} }

func (c *clientSide) stop() {
	c.log.detach()
	c.world.Predictor.OnMisprediction(nil)
}
