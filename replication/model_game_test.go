package replication_test

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

type (
	modelFlat struct {
		Stamped stamped
		At      components.Vec2 `net:"step=1"`
	}
	modelSolid struct {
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
	modelPad struct {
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
	modelDoomed struct{ Entities []donburi.Entity }
)

// Besides these, the model's games have the yard's components, but for its input.
var (
	mFlat  = donburi.NewComponentType[modelFlat]()
	mSolid = donburi.NewComponentType[modelSolid]()
	mTeam  = donburi.NewComponentType[modelTeam]()
	mSeat  = donburi.NewComponentType[yardLink]()
	mPulse = donburi.NewComponentType[modelPulse]()
	mDrift = donburi.NewComponentType[modelDrift]()
	mSeed  = donburi.NewComponentType[stamped]()
	mSlow  = donburi.NewComponentType[stamped]()
	mPurse = donburi.NewComponentType[modelPurse]()
	mFuse  = donburi.NewComponentType[modelFuse]()

	mOnServer, mOnOwner, mOnObserver = donburi.NewTag(), donburi.NewTag(), donburi.NewTag()
)

const (
	flatRadius, flatMargin = 10.5, 3
	solidRadius            = 14.5
)

// modelRules are the ways in which the model's games differ.
type modelRules struct {
	tickRate, sendRate int
	// selects says that positions, teams and seats decide who sees what.
	selects bool
}

type modelGame struct {
	*ecs.Game
	modelRules
	runner, beacon, spark, shell *donburi.ComponentType[donburi.Tag]

	pad       *donburi.ComponentType[modelPad]
	metronome *ecs.ResourceType[modelMetronome]
	doomed    *ecs.ResourceType[modelDoomed]
}

// modelGames spares donburi, which numbers component types for the life of the process, a set of kinds for each seed.
var modelGames = map[modelRules]*modelGame{}

func modelGameOf(rules modelRules) *modelGame {
	if modelGames[rules] == nil {
		g := &modelGame{Game: ecs.NewGame("model", ecs.TickRate(rules.tickRate), ecs.SendRate(rules.sendRate)), modelRules: rules}
		g.declareComponents()
		g.runner = ecs.Kind(g.Game, "runner", ecs.Has(g.pad, mPurse), ecs.With(mPulse, ecs.Predicted),
			ecs.ServerHas(mOnServer), ecs.OwnerHas(mOnOwner), ecs.OthersHave(mOnObserver))
		g.beacon = ecs.Kind(g.Game, "beacon", ecs.With(yScore, ecs.OwnerOnly), ecs.With(mDrift, ecs.Predicted))
		g.spark = ecs.Kind(g.Game, "spark", ecs.Reliable())
		g.shell = ecs.Kind(g.Game, "shell", ecs.Has(mFuse))
		g.metronome, g.doomed = ecs.Resource[modelMetronome](g.Game), ecs.LocalResource[modelDoomed](g.Game)
		g.AddSystem(g.pulse, g.obey, g.burn)
		g.AddServerSystem(g.beat, g.reap)
		modelGames[rules] = g
	}
	return modelGames[rules]
}

func (g *modelGame) declareComponents() {
	selecting := func(name string, opts ...ecs.Option) []ecs.Option {
		if !g.selects {
			opts = nil
		}
		return append(opts, ecs.Name(name))
	}
	ecs.Register(g.Game, yName)
	ecs.Register(g.Game, ySpot)
	ecs.Register(g.Game, yText)
	ecs.Register(g.Game, yLink)
	ecs.Register(g.Game, yHand)
	ecs.Register(g.Game, yAim, ecs.ClientAuthoritative)
	ecs.Register(g.Game, yScore, ecs.Name("Score"), ecs.Latest)
	ecs.Register(g.Game, yAhead, ecs.Name("Ahead"), ecs.Predicted)
	ecs.Register(g.Game, ySecret, ecs.Name("Secret"), ecs.OwnerOnly)
	ecs.Register(g.Game, yMask, ecs.Name("Mask"), ecs.OthersOnly)
	ecs.Register(g.Game, yFlag, ecs.Name("Flag"))
	ecs.Register(g.Game, mFlat, selecting("Flat", systems.Nearby("At", flatRadius, flatMargin))...)
	ecs.Register(g.Game, mSolid, selecting("Solid", systems.Nearby("At", solidRadius, 0))...)
	ecs.Register(g.Game, mTeam, selecting("Team", systems.Group("Side"), systems.Importance(4))...)
	ecs.Register(g.Game, mSeat, selecting("Seat", systems.Parent("To"))...)
	ecs.Register(g.Game, mPulse)
	ecs.Register(g.Game, mDrift, ecs.ClientSimulated, systems.Simulate(drift, 0.01))
	ecs.Register(g.Game, mSeed, ecs.Name("Seed"), ecs.ClientSimulated)
	ecs.Register(g.Game, mSlow, ecs.Name("Slow"), systems.Throttle(3))
	ecs.Register(g.Game, mPurse, ecs.Predicted)
	ecs.Register(g.Game, mFuse, ecs.Predicted)
	g.pad = ecs.Input[modelPad](g.Game)
}

func drift(d *modelDrift, _ float32) {
	if d.Left > 0 {
		d.Left, d.X = d.Left-1, d.X+1
	}
}

func pulseOf(written stamped, beats int32) modelPulse {
	return modelPulse{written, stampOf(beats), float32(beats*(written.Stamp%5)) / 4}
}

func (g *modelGame) pulse(t *ecs.Tick) {
	if g.metronome.Get(t.World()).Running {
		for e := range t.Each(mPulse) {
			p := mPulse.Get(e)
			*p = pulseOf(p.Stamped, p.Beats.Stamp+1)
		}
	}
}

func (g *modelGame) obey(t *ecs.Tick) {
	for e := range t.Each(mPurse, g.pad) {
		pad := g.pad.GetValue(e)
		if mPurse.Get(e).Paid += int32(pad.Pay); pad.Fire {
			fuse := modelFuse{int8(1 + systems.Rand(t, e).IntN(30)), t.Number()%3 == 0}
			mFuse.SetValue(systems.SpawnPredicted(t, e, g.shell), fuse)
		}
	}
}

func (g *modelGame) burn(t *ecs.Tick) {
	for e := range t.Each(mFuse) {
		if f := mFuse.Get(e); f.Left > 0 {
			f.Left--
		} else if !f.Dud {
			t.Despawn(e)
		}
	}
}

func (g *modelGame) beat(t *ecs.Tick) {
	if m := g.metronome.Get(t.World()); m.Running {
		m.Beats = stampOf(m.Beats.Stamp + 1)
	}
}

func (g *modelGame) reap(t *ecs.Tick) {
	doomed := g.doomed.Get(t.World())
	for _, entity := range doomed.Entities {
		if e, ok := t.Entry(entity); ok {
			t.Despawn(e)
		}
	}
	doomed.Entities = nil
}
