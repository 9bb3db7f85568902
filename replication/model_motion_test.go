package replication_test

import (
	"math"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

const (
	walkSpeed          = 4 // units a second
	turnSpeed          = 2 // radians a second
	extrapolationLimit = 500 * time.Millisecond
)

// modelStride moves and turns steadily, and has a field of each type that blends.
type modelStride struct {
	Pos, Vel components.Vec2 `net:"step=1/1024"`
	Heading  float32         `net:"angle,bits=14"`
	Spin     components.Quat `net:"quat,bits=14"`
}

var (
	cStride = donburi.NewComponentType[modelStride]()
	cWalker = donburi.NewComponentType[struct{ Index int }]()
)

// walkerMode is a way to own and to show a modelStride.
type walkerMode struct {
	name    string
	options []ecs.Option
	// followsNewest says that it is shown by the newest value, and so makes up for each gap between two snapshots.
	followsNewest bool
	// Who moves it, if the server's and the predicting client's shared systems do not.
	movedByOwner, movedBySimulate bool
	interactive                   bool
}

// walkerModes starts with the mode by which delay and lag compensation are measured.
var walkerModes = []walkerMode{
	{name: "interpolated", options: []ecs.Option{systems.LagCompensated(time.Second)}},
	{name: "hermite", options: []ecs.Option{systems.Hermite("Pos", "Vel")}},
	{name: "smoothed", options: []ecs.Option{systems.Smooth(50 * time.Millisecond)}, followsNewest: true},
	{name: "extrapolated", options: []ecs.Option{systems.Extrapolate("Pos", "Vel", extrapolationLimit)}, followsNewest: true},
	{name: "chased", options: []ecs.Option{systems.Chase("Pos", nil, 1)}, followsNewest: true},
	{name: "predicted", options: []ecs.Option{ecs.Predicted}},
	{name: "predicted or smoothed", options: []ecs.Option{ecs.Predicted, systems.Smooth(50 * time.Millisecond)}, followsNewest: true},
	{name: "interactive", options: []ecs.Option{systems.Interactive()}, interactive: true},
	{name: "moved by its owner", options: []ecs.Option{ecs.ClientAuthoritative}, movedByOwner: true},
	{name: "simulated", options: []ecs.Option{ecs.ClientSimulated, systems.Simulate(stride, 0.05)}, movedBySimulate: true},
	{name: "simulated ahead", options: []ecs.Option{ecs.ClientSimulated, ecs.Predicted, systems.Simulate(stride, 0.05)}, movedBySimulate: true},
}

// walker is an entity in steady motion. It has no name, so no other action touches it, and every player sees it.
type walker struct {
	*walkerMode
	entry *donburi.Entry
	// writers are the players who have owned it. One that they move pauses while they cannot be heard.
	writers []*modelPlayer
	// steadyFrom is when it has settled after a handover during a break, which may discard seconds of its motion.
	steadyFrom time.Duration
}

// shownStride is a walker as one frame showed it.
type shownStride struct {
	modelStride
	at time.Duration
}

func (g *modelGame) declareWalkers() {
	for _, mode := range walkerModes {
		g.walkerKinds = append(g.walkerKinds, ecs.Kind(g.Game, mode.name, ecs.Has(cWalker), ecs.With(cStride, mode.options...)))
	}
}

func stride(s *modelStride, seconds float32) {
	s.Pos = s.Pos.Add(s.Vel.Scale(seconds))
	s.Heading = float32(math.Remainder(float64(s.Heading+turnSpeed*seconds), 2*math.Pi))
	s.Spin = components.AxisAngle(components.Vec3{Z: 1}, s.Heading)
}

// moveWalkers is a shared system. A player touches the interactive walkers with every tenth press or so, and then predicts them.
func (g *modelGame) moveWalkers(t *ecs.Tick) {
	m := *g.model.Get(t.World())
	if !m.calm {
		return
	}
	for player := range t.Each(g.tillInput) {
		if input := g.tillInput.Get(player); input.Press && input.Tick%10 == 0 {
			for e := range t.All(cWalker) {
				if m.walkers[cWalker.Get(e).Index].interactive {
					systems.Interact(t, player, e)
				}
			}
		}
	}
	for e := range t.Each(cStride) {
		if e.HasComponent(cWalker) && !m.walkers[cWalker.Get(e).Index].movedBySimulate {
			stride(cStride.Get(e), t.Seconds())
		}
	}
}

// spawnWalkers spawns a walker of the first mode, and some of others.
func (m *model) spawnWalkers() {
	for i := range 5 {
		mode := 0
		if i > 0 {
			mode = m.random.IntN(len(walkerModes))
		}
		e := m.Server.Spawn(nil, m.game.walkerKinds[mode])
		cWalker.Get(e).Index = i
		cStride.SetValue(e, modelStride{Pos: components.Vec2{X: 1}, Vel: components.Vec2{X: walkSpeed}, Spin: components.Quat{W: 1}})
		m.walkers = append(m.walkers, &walker{walkerMode: &walkerModes[mode], entry: e})
	}
}

// handOverWalker gives any walker but the first to a player, or takes it back.
func (m *model) handOverWalker(to *netsim.Player) {
	w := oneOf(m.random, m.walkers[1:]...)
	owner := oneOf(m.random, ecs.Nobody, to.ID(), to.ID())
	m.logBreak("walker %d goes from peer %d to peer %d", cWalker.Get(w.entry).Index, ecs.Owner(w.entry), owner)
	ecs.SetOwner(w.entry, owner)
	for _, p := range m.Players {
		if player := m.playerOf[p]; !m.recovered(player) {
			w.steadyFrom = max(w.steadyFrom, player.recoveredAt+recoveryTime)
		}
	}
	if p := m.player(owner); p != nil && !slices.Contains(w.writers, p) {
		w.writers = append(w.writers, p)
	}
}

// firstWalkerAsShown returns where a player's last frame had the first walker, or 0 if it is recovering from a break.
func (m *model) firstWalkerAsShown(p *modelPlayer) float32 {
	if len(m.walkers) == 0 || !m.recovered(p) {
		return 0
	}
	return p.strides[m.walkers[0]].Pos.X
}

// checkWalkers compares each walker with the player's last frame.
func (m *model) checkWalkers(p *modelPlayer) {
	for i, w := range m.walkers {
		e, ok := p.Replica(w.entry)
		last, wasShown := p.strides[w]
		if !ok {
			if m.recovered(p) {
				m.t.Fatalf("peer %d does not show walker %d", p.ID(), i)
			}
			continue
		}
		now := shownStride{cStride.GetValue(e), m.Elapsed()}
		p.strides[w] = now
		if i == 0 {
			m.checkDelay(p, now.Pos.X)
		}
		writerInBreak := w.movedByOwner && slices.ContainsFunc(w.writers, func(writer *modelPlayer) bool {
			return !m.recovered(writer) || len(writer.lateTicks) > 0 // it then leaps on the server too
		})
		if wasShown && m.recovered(p) && !writerInBreak && m.Elapsed() > w.steadyFrom {
			m.checkStep(p, i, last, now)
		}
	}
}

// checkStep fails if a walker steps back or leaps between two frames.
func (m *model) checkStep(p *modelPlayer, index int, last, now shownStride) {
	w, frame := m.walkers[index], (now.at - last.at).Seconds()
	turned := func(from, to float64) float64 { return math.Remainder(to-from, 2*math.Pi) / turnSpeed }
	spin := func(q components.Quat) float64 { return 2 * math.Atan2(float64(q.Z), float64(q.W)) }
	// Each step is in seconds of steady motion.
	steps := [...]struct {
		field   string
		seconds float64
	}{
		{"Pos", float64(now.Pos.X-last.Pos.X) / walkSpeed},
		{"Heading", turned(float64(last.Heading), float64(now.Heading))},
		{"Spin", turned(spin(last.Spin), spin(now.Spin))},
	}
	const rounding = 0.001
	longest := 3.5 * frame // it may catch up after a wait
	if w.followsNewest {
		longest += m.longestOrdinaryGap(p).Seconds() * min(frame/0.05, 1)
	}
	for _, step := range steps {
		if step.seconds < -rounding || step.seconds > longest+rounding {
			m.t.Fatalf("peer %d, walker %d (%s, of peer %d): %s moves by %.0f ms in a frame of %.0f ms",
				p.ID(), index, w.name, ecs.Owner(w.entry), step.field, 1000*step.seconds, 1000*frame)
		}
	}
}
