package predict

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Never is a tick before all others.
const Never = math.MinInt64

// Predictor runs a client's ticks, and corrects them. In each Update the client calls Begin, passes on what
// has arrived with [PredictedEntity.Confirm], calls Reconcile, then Tick for each tick that is due, and Reconcile again.
type Predictor struct {
	inst    *plan.Instance
	env     *schema.Env
	runPass func(plan.Pass)

	now        int64 // the live tick under way, or else the last one
	inputTick  int64 // the newest tick that inputs have been recorded for
	inputDelay int64 // by how many ticks the last live tick's inputs were put off
	shown      Shown // in the last frame
	entities   []*PredictedEntity
	owned      []*OwnedComponent

	corrections, replayedTicks int64
	onMisprediction            func(Misprediction)
	checkedTick                int64 // the newest of any entity

	// Scratch space for reconciling.
	predictedValues, confirmedValues plan.Values
	wrongFields                      []*schema.Field
}

// New returns a predictor that calls runPass to run the systems of each tick, live or replayed.
func New(inst *plan.Instance, env *schema.Env, runPass func(plan.Pass)) *Predictor {
	return &Predictor{inst: inst, env: env, runPass: runPass}
}

// Now returns the last tick that has run.
func (p *Predictor) Now() int64 { return p.now }

// InputTick returns the newest tick that inputs have been recorded for. It is ahead of Now by the input delay.
func (p *Predictor) InputTick() int64 { return p.inputTick }

// Counts returns how often Reconcile has found a misprediction, and how many ticks it has replayed.
func (p *Predictor) Counts() (corrections, replayedTicks int64) {
	return p.corrections, p.replayedTicks
}

// newRing returns a ring with room for every tick that a replay may need.
func (p *Predictor) newRing(s *schema.Schema) *schema.Ring {
	return s.NewRing(p.inst.MaxPredictionTicks() + 2)
}

// eachEntity visits the predicted entities, including those that are added meanwhile.
func (p *Predictor) eachEntity(visit func(*PredictedEntity)) {
	for i := 0; i < len(p.entities); i++ {
		if e := p.entities[i]; e.entry != nil {
			visit(e)
		}
	}
}

// Begin starts an Update: it undoes what the game has written to predicted components, and collects the
// presses and sums that it has written to inputs. Shown is what the player had on screen.
func (p *Predictor) Begin(shown Shown) {
	p.shown = shown
	p.entities = slices.DeleteFunc(p.entities, func(e *PredictedEntity) bool { return e.entry == nil })
	p.eachEntity(func(e *PredictedEntity) { e.restore(p.now, false) })
	p.collectEvents()
}

// TickOptions say how a live tick treats its inputs.
type TickOptions struct {
	// LagCompensated records with them what the player was looking at.
	LagCompensated bool
	// Late says that they cannot reach the server in time, after a slow frame. The frame's presses and sums wait for a later tick.
	Late bool
	// InputDelay is how many ticks later they are to take effect. The delay moves towards it by one in each tick.
	InputDelay int64
}

// Tick runs the next tick, and records its inputs and results.
func (p *Predictor) Tick(opts TickOptions) {
	p.now++
	p.inputDelay += min(max(opts.InputDelay-p.inputDelay, -1), 1)
	p.inputTick = p.now + p.inputDelay
	p.prepareInputs(opts)
	defer p.recordTick() // also if a system panics
	p.runPass(plan.Pass{Tick: p.now, Seconds: p.inst.TickSeconds(), Mode: plan.Live})
}

func (p *Predictor) recordTick() {
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		p.recordOwned(c, value)
		if c.isInput() && c.recordedAt == p.now {
			p.consumeEvents(c, value)
		}
	})
	p.eachEntity(func(e *PredictedEntity) { e.record(p.now) })
}

// Skip moves on to a later tick without running those between. The next Reconcile replays them.
func (p *Predictor) Skip(to int64) {
	p.now = to
	p.ReplayAll()
}

// ReplayAll has the next Reconcile replay from the server's newest values, whether or not those were predicted.
func (p *Predictor) ReplayAll() {
	p.eachEntity(func(e *PredictedEntity) { e.needsReplay = true })
}
