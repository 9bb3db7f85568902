package replication_test

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

type (
	modelPosition2D struct {
		Stamped stamped
		At      components.Vec2 `net:"step=1"`
	}
	modelPosition3D struct {
		Stamped stamped
		At      components.Vec3 `net:"step=1"`
	}
	modelTeam struct {
		Stamped stamped
		Side    uint8
	}
	// modelPulse changes in every tick while the metronome runs.
	modelPulse struct {
		Stamped stamped // the model's last write
		Beats   stamped // since then
		X       float32 `net:"step=1/4"`
	}
	// modelDrift moves by one in each of the next Left ticks.
	modelDrift struct {
		Stamped stamped
		Left    int32
		X       float32
	}
	// modelAim is written by its owner.
	modelAim struct {
		ServerStamp int32   // the server's last write
		Stamped     stamped // its owner's since then
		Data        []byte  `net:"maxlen=4000"`
		References  modelReferences
	}
	modelPlayerInput struct {
		Pay  int8 `net:"summed"`
		Fire bool `net:"pressed"`
	}
	modelPurse struct{ Paid int32 }
	// modelFuse burns down. Then a dud stays, and any other shell goes.
	modelFuse struct {
		Left int8
		Dud  bool
	}
	modelMetronome struct {
		Running bool
		Beats   stamped
	}
	modelDespawnQueue struct{ Entities []donburi.Entity }
)

// Besides these, the model's games have stateGame's components, except its input and its aim.
var (
	cPosition2D = donburi.NewComponentType[modelPosition2D]()
	cPosition3D = donburi.NewComponentType[modelPosition3D]()
	cTeam       = donburi.NewComponentType[modelTeam]()
	cParent     = donburi.NewComponentType[stateLink]()
	cPulse      = donburi.NewComponentType[modelPulse]()
	cDrift      = donburi.NewComponentType[modelDrift]()
	cOwnerAim   = donburi.NewComponentType[modelAim]()
	cThrottled  = donburi.NewComponentType[stamped]()
	cPurse      = donburi.NewComponentType[modelPurse]()
	cFuse       = donburi.NewComponentType[modelFuse]()

	cOnServer, cOnOwner, cOnObserver = donburi.NewTag(), donburi.NewTag(), donburi.NewTag()
)

const (
	radius2D, margin2D = 10.5, 3
	radius3D           = 14.5
)

// modelRules are the ways in which the model's games differ.
type modelRules struct {
	tickRate, sendRate int
	// hasInterest says that positions, teams and parents decide who sees what.
	hasInterest bool
	// predictsOthers says that every client predicts what otherwise only an owner does, with shared inputs.
	predictsOthers bool
}

// modelGame is the game that the model plays.
type modelGame struct {
	*ecs.Game
	modelRules
	runner, beacon, spark, shell *donburi.ComponentType[donburi.Tag]
	badge, kite, trap, till      *donburi.ComponentType[donburi.Tag]
	walkerKinds                  []*donburi.ComponentType[donburi.Tag] // parallel to walkerModes

	input        *donburi.ComponentType[modelPlayerInput]
	tillInput    *donburi.ComponentType[modelTillInput]
	model        *ecs.ResourceType[*model] // for the systems that report to it
	metronome    *ecs.ResourceType[modelMetronome]
	despawnQueue *ecs.ResourceType[modelDespawnQueue]
}

// modelGames spares donburi, which numbers component types for the life of the process, a set of kinds for each seed.
var modelGames = map[modelRules]*modelGame{}

func modelGameOf(rules modelRules) *modelGame {
	if modelGames[rules] == nil {
		g := &modelGame{Game: ecs.NewGame("model", ecs.TickRate(rules.tickRate), ecs.SendRate(rules.sendRate)), modelRules: rules}
		g.declareComponents()
		g.runner = ecs.Kind(g.Game, "runner", ecs.Has(g.input, cPurse), ecs.With(cPulse, g.predicted()),
			ecs.ServerHas(cOnServer), ecs.OwnerHas(cOnOwner), ecs.OthersHave(cOnObserver))
		g.beacon = ecs.Kind(g.Game, "beacon", ecs.With(cScore, ecs.OwnerOnly), ecs.With(cDrift, ecs.Predicted))
		g.spark = ecs.Kind(g.Game, "spark", ecs.Reliable(), ecs.Dormant())
		g.shell = ecs.Kind(g.Game, "shell", ecs.Has(cFuse))
		g.badge = ecs.Kind(g.Game, "badge", ecs.With(cName, ecs.Latest), ecs.With(cParent, ecs.Latest))
		g.kite = ecs.Kind(g.Game, "kite", ecs.With(cName, ecs.Latest), ecs.With(cParent, ecs.Latest),
			ecs.With(cStride, systems.Extrapolate("Pos", "Vel", extrapolationLimit)))
		g.trap = ecs.Kind(g.Game, "trap", ecs.Has(cTrap), ecs.ClientSpawned(1000))
		g.till = ecs.Kind(g.Game, "till", ecs.Has(g.tillInput))
		g.declareWalkers()
		g.model = ecs.LocalResource[*model](g.Game)
		g.metronome, g.despawnQueue = ecs.Resource[modelMetronome](g.Game), ecs.LocalResource[modelDespawnQueue](g.Game)
		g.AddClientSystem(g.numberInputs, g.layTraps)
		g.AddSystem(g.advancePulses, g.applyInputs, g.burnFuses, g.reportInputs, g.moveWalkers)
		g.AddServerSystem(g.checkServer, g.advanceMetronome, g.despawnQueued)
		modelGames[rules] = g
	}
	return modelGames[rules]
}

func (g *modelGame) declareComponents() {
	selecting := func(name string, opts ...ecs.Option) []ecs.Option {
		if !g.hasInterest {
			opts = nil
		}
		return append(opts, ecs.Name(name))
	}
	ecs.Register(g.Game, cName)
	ecs.Register(g.Game, cPosition)
	ecs.Register(g.Game, cText)
	ecs.Register(g.Game, cLink)
	ecs.Register(g.Game, cHand)
	ecs.Register(g.Game, cOwnerAim, ecs.ClientAuthoritative)
	ecs.Register(g.Game, cScore, ecs.Name("Score"), ecs.Latest)
	ecs.Register(g.Game, cPredicted, ecs.Name("Ahead"), g.predicted())
	ecs.Register(g.Game, cOwnerOnly, ecs.Name("Secret"), ecs.OwnerOnly)
	ecs.Register(g.Game, cOthersOnly, ecs.Name("Mask"), ecs.OthersOnly)
	ecs.Register(g.Game, cFlag, ecs.Name("Flag"))
	ecs.Register(g.Game, cPosition2D, selecting("Flat", systems.Nearby("At", radius2D, margin2D))...)
	ecs.Register(g.Game, cPosition3D, selecting("Solid", systems.Nearby("At", radius3D, 0))...)
	ecs.Register(g.Game, cTeam, selecting("Team", systems.Group("Side"), systems.Importance(4))...)
	ecs.Register(g.Game, cParent, selecting("Seat", systems.Parent("To"))...)
	ecs.Register(g.Game, cPulse)
	ecs.Register(g.Game, cDrift, ecs.ClientSimulated, systems.Simulate(drift, 0.01))
	ecs.Register(g.Game, cInitialOnly, ecs.Name("Seed"), ecs.ClientSimulated)
	ecs.Register(g.Game, cHolder, ecs.Name("Holder"))
	ecs.Register(g.Game, cPredictedHolder, ecs.Name("PredictedHolder"), g.predicted())
	ecs.Register(g.Game, cSimulatedHolder, ecs.Name("SimulatedHolder"), ecs.ClientSimulated, systems.Simulate(func(*modelHolder, float32) {}, 0.01))
	ecs.Register(g.Game, cTrap, ecs.ClientAuthoritative)
	ecs.Register(g.Game, cWalker, ecs.Name("Walker"), ecs.Latest)
	ecs.Register(g.Game, cStride)
	ecs.Register(g.Game, cThrottled, ecs.Name("Slow"), systems.Throttle(3))
	ecs.Register(g.Game, cPurse, g.predicted())
	ecs.Register(g.Game, cFuse, g.predicted())
	var sharing ecs.Flag
	if g.predictsOthers {
		sharing = ecs.Shared
	}
	g.input = ecs.Input[modelPlayerInput](g.Game, sharing)
	g.tillInput = ecs.Input[modelTillInput](g.Game)
}

func (g *modelGame) predicted() ecs.Flag {
	if g.predictsOthers {
		return ecs.PredictedByAll
	}
	return ecs.Predicted
}

func drift(d *modelDrift, _ float32) {
	if d.Left > 0 {
		d.Left, d.X = d.Left-1, d.X+1
	}
}

func pulseOf(written stamped, beats int32) modelPulse {
	return modelPulse{written, stampOf(beats), float32(beats*(written.Stamp%5)) / 4}
}

func (g *modelGame) advancePulses(t *ecs.Tick) {
	if g.metronome.Get(t.World()).Running {
		for e := range t.Each(cPulse) {
			p := cPulse.Get(e)
			*p = pulseOf(p.Stamped, p.Beats.Stamp+1)
			ecs.MarkChanged(e)
		}
	}
}

func (g *modelGame) applyInputs(t *ecs.Tick) {
	for e := range t.Each(cPurse, g.input) {
		pad := g.input.GetValue(e)
		cPurse.Get(e).Paid += int32(pad.Pay)
		if pad.Fire {
			fuse := modelFuse{int8(1 + systems.Rand(t, e).IntN(30)), t.Number()%3 == 0}
			cFuse.SetValue(systems.SpawnPredicted(t, e, g.shell), fuse)
		}
	}
}

func (g *modelGame) burnFuses(t *ecs.Tick) {
	for e := range t.Each(cFuse) {
		if f := cFuse.Get(e); f.Left > 0 {
			f.Left--
		} else if !f.Dud {
			t.Despawn(e)
		}
	}
}

// checkServer checks what must hold on the server at every tick.
func (g *modelGame) checkServer(t *ecs.Tick) {
	m := *g.model.Get(t.World())
	m.checkServerReferences()
	m.checkTraps(ecs.Nobody, t.World(), m.level())
}

func (g *modelGame) advanceMetronome(t *ecs.Tick) {
	if m := g.metronome.Get(t.World()); m.Running {
		m.Beats = stampOf(m.Beats.Stamp + 1)
	}
}

func (g *modelGame) despawnQueued(t *ecs.Tick) {
	doomed := g.despawnQueue.Get(t.World())
	for _, entity := range doomed.Entities {
		if e, ok := t.Entry(entity); ok {
			t.Despawn(e)
		}
	}
	doomed.Entities = nil
}
