package predict

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// sharedInput is another player's input on an entity that this client predicts, for the ticks after the entity's confirmed one.
type sharedInput struct {
	*plan.ComponentSpec
	guess, spare inputGuess
	saved        *schema.Value // the world's value, while shared systems have a tick's
}

// inputGuess is the inputs that one snapshot has forwarded. Its last row has only held fields, and stands for all other ticks.
type inputGuess struct {
	firstTick int64
	rows      []delta.Row
}

func (g *inputGuess) at(tick int64) delta.Row {
	if i := tick - g.firstTick; i >= 0 && i < int64(len(g.rows)) {
		return g.rows[i]
	}
	return g.rows[len(g.rows)-1]
}

func newSharedInput(spec *plan.ComponentSpec) *sharedInput {
	in := &sharedInput{ComponentSpec: spec, saved: spec.NewValue()}
	for range spec.UpcomingTicks + 1 {
		in.guess.rows = append(in.guess.rows, spec.ToObservers.NewRow())
		in.spare.rows = append(in.spare.rows, spec.ToObservers.NewRow())
	}
	return in
}

// confirmInputs takes the shared inputs from the server's row of a tick. If a tick has run with others, the next Reconcile replays it.
func (e *PredictedEntity) confirmInputs(tick int64, layout *plan.Layout, row delta.Row) {
	e.inputs = slices.DeleteFunc(e.inputs, func(in *sharedInput) bool {
		m := layout.Find(in.Component)
		return !e.meta.PredictedByAll || m == nil || m.ComponentSpec != in.ComponentSpec
	})
	for i := 0; i < len(layout.Members) && e.meta.PredictedByAll; i++ {
		m := &layout.Members[i]
		if m.Upcoming() == 0 {
			continue
		}
		at := slices.IndexFunc(e.inputs, func(in *sharedInput) bool { return in.Component == m.Component })
		if at < 0 {
			at = len(e.inputs)
			e.inputs = append(e.inputs, newSharedInput(m.ComponentSpec))
			e.inputsChanged = true
		}
		if e.inputs[at].replaceGuess(e.predictor, m, tick, row) {
			e.inputsChanged = true
		}
	}
}

// replaceGuess reports whether the new guess differs from the old for any tick that has run.
func (in *sharedInput) replaceGuess(p *Predictor, m *plan.Member, tick int64, row delta.Row) (differs bool) {
	in.guess, in.spare = in.spare, in.guess
	in.guess.firstTick = tick + 1
	for i := range m.Upcoming() {
		in.guess.rows[i].Set(m.UpcomingIn(row, i+1))
	}
	held := p.confirmedValues.Of(in.Component)
	m.Schema.Apply(p.env, held, m.UpcomingIn(row, m.Upcoming()))
	in.ClearEvents(held)
	m.Schema.Capture(p.env, held, in.guess.rows[m.Upcoming()])
	for t := tick + 1; t <= min(p.now, tick+int64(len(in.guess.rows))) && !differs; t++ {
		differs = !in.guess.at(t).Equal(in.spare.at(t))
	}
	return differs
}

// eachSharedInput visits the shared inputs that are in the world, each with its value there.
func (p *Predictor) eachSharedInput(visit func(in *sharedInput, value *schema.Value)) {
	for _, e := range p.entities {
		for _, in := range e.inputs {
			if e.entry != nil && e.entry.HasComponent(in.Type) {
				visit(in, in.ValueIn(e.entry))
			}
		}
	}
}

// applySharedInputs gives them the values of the tick that is running.
func (p *Predictor) applySharedInputs() {
	p.eachSharedInput(func(in *sharedInput, value *schema.Value) {
		in.Copy(in.saved, value)
		in.ToObservers.Apply(p.env, value, in.guess.at(p.inst.Pass.Tick))
	})
}

// restoreSharedInputs undoes applySharedInputs.
func (p *Predictor) restoreSharedInputs() {
	p.eachSharedInput(func(in *sharedInput, value *schema.Value) { in.Copy(value, in.saved) })
}
