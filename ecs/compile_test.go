package ecs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/systems"
)

type (
	Place struct{ X float32 }
	Count struct{ N int32 }
	Model struct{ Mesh *Place }
)

func TestEachMistakeInADeclarationIsNamed(t *testing.T) {
	place := func(opts ...ecs.Option) func(*ecs.Game) {
		return func(g *ecs.Game) { ecs.Component[Place](g, opts...) }
	}
	accept := ecs.Validate(func(ecs.Write[Count]) bool { return true })
	for message, declare := range map[string]func(*ecs.Game){
		"Place has more than one ownership":       place(ecs.ServerAuthoritative, ecs.ClientSimulated),
		"Place is Predicted, which needs":         place(ecs.ClientAuthoritative, ecs.Predicted),
		"Place is OthersOnly, but":                place(ecs.Predicted, ecs.OthersOnly),
		"Place has a validator, which needs":      place(accept),
		"must take an ecs.Write[ecs_test.Place]":  place(ecs.ClientAuthoritative, accept),
		"Place.X is tagged pressed or summed":     place(ecs.Field("X", "summed")),
		"Place.X is written by its owner":         place(ecs.ClientAuthoritative, ecs.Field("X", "others")),
		"Place.X":                                 place(ecs.Field("X", "step=fine")),
		"Nowhere":                                 place(ecs.Field("Nowhere", "-")),
		"Place is an input, which takes only":     func(g *ecs.Game) { ecs.Input[Place](g, ecs.Predicted) },
		"Place is a resource, which has no owner": func(g *ecs.Game) { ecs.Resource[Place](g, ecs.ClientAuthoritative) },
		"Place has more than one ownership; keep": place(ecs.ServerAuthoritative | ecs.ClientAuthoritative),
		"Place has the unknown Ownership(9)":      place(ecs.Ownership(9)),
		"Place has the unknown Ownership(0)":      place(ecs.Ownership(0)),
		"Place has the unknown Flag(129)":         place(ecs.Flag(129)),
		"Place is both Interpolated and Latest":   place(ecs.Interpolated, ecs.Latest),
		"Place is both OwnerOnly and OthersOnly":  place(ecs.OwnerOnly | ecs.OthersOnly),
		"Place has an option that is nil":         place(nil),
		"kind ball has an option that is nil":     func(g *ecs.Game) { ecs.Kind(g, "ball", nil) },
		"message Place has an option that is nil": func(g *ecs.Game) { ecs.Message[Place](g, ecs.Ordered, nil) },
		"request Place has an option that is nil": func(g *ecs.Game) { ecs.Request[Place, int](g, nil) },
		"kind a lists a component that is nil":    func(g *ecs.Game) { ecs.Kind(g, "a", ecs.Has(nil)) },
		"kind b lists a component that is nil":    func(g *ecs.Game) { ecs.Kind(g, "b", ecs.With((*donburi.ComponentType[Place])(nil))) },
		"kind c lists a component that is nil":    func(g *ecs.Game) { ecs.Kind(g, "c", ecs.OwnerHas(nil)) },
		"system 1 is nil":                         func(g *ecs.Game) { g.AddSystem(nil) },
		"message Place has Delivery(5)":           func(g *ecs.Game) { ecs.Message[Place](g, ecs.Ordered|ecs.Unreliable) },
		`give the tag with ecs.Field(path, "-")`:  func(g *ecs.Game) { ecs.Register(g, donburi.NewComponentType[Model]()) },
		"Place is given two handlers with OnServer": func(g *ecs.Game) {
			m, ignore := ecs.Message[Place](g, ecs.Ordered), func(*ecs.Tick, ecs.Received[Place]) {}
			m.OnServer(ignore)
			m.OnServer(ignore)
		},
		"Place is registered twice":                func(g *ecs.Game) { ecs.Register(g, ecs.Component[Place](g)) },
		"two components are called Place":          func(g *ecs.Game) { ecs.Component[Place](g); ecs.Tag(g, "Place") },
		"has no name; give it one with ecs.Name":   func(g *ecs.Game) { ecs.Component[struct{ N int }](g) },
		`kind "ball" needs a name of its own`:      func(g *ecs.Game) { ecs.Kind(g, "ball"); ecs.Kind(g, "ball") },
		`kind "" needs a name of its own`:          func(g *ecs.Game) { ecs.Kind(g, "") },
		"ClientSpawned(-1); give it a limit":       func(g *ecs.Game) { ecs.Kind(g, "ball", ecs.ClientSpawned(-1)) },
		"ball has glow, which is not a component":  func(g *ecs.Game) { ecs.Kind(g, "ball", ecs.Has(donburi.NewTag("glow"))) },
		"systems.Global, which is for the server":  func(g *ecs.Game) { ecs.Kind(g, "ball", ecs.Has(systems.Global)) },
		"ball attaches glow as local, but it is":   func(g *ecs.Game) { ecs.Kind(g, "ball", ecs.OwnerHas(ecs.Tag(g, "glow"))) },
		"ball: Place has a validator, which needs": func(g *ecs.Game) { ecs.Kind(g, "ball", ecs.With(ecs.Component[Place](g), accept)) },
	} {
		g := ecs.NewGame("faulty")
		declare(g)
		require.ErrorIs(t, g.Check(), ecs.ErrDeclaration, message)
		assert.ErrorContains(t, g.Check(), message)
	}
}

func TestARateOutOfRangeIsNamed(t *testing.T) {
	for message, rate := range map[string]ecs.GameOption{
		"the game has an option that is nil":       nil,
		"TickRate(241) must be from 1 to 240":      ecs.TickRate(241),
		"SendRate(61) must be from 1 to the tick":  ecs.SendRate(61),
		"ClientSendRate(4) must be from 5, a twel": ecs.ClientSendRate(4),
	} {
		assert.ErrorContains(t, ecs.NewGame("faulty", rate).Check(), message)
	}
}

func TestALowSendRateAloneIsNoMistake(t *testing.T) {
	assert.NoError(t, ecs.NewGame("slow", ecs.SendRate(1)).Check())
}

func TestAllMistakesAreReportedAtOnce(t *testing.T) {
	g := ecs.NewGame("faulty", ecs.TickRate(-1))
	ecs.Input[Place](g, ecs.OwnerOnly)
	assert.Regexp(t, `(?s)"faulty".*TickRate.*Place`, g.Check().Error())
}

func TestDeclaringAfterTheStartPanicsWithTheMend(t *testing.T) {
	g := ecs.NewGame("early")
	require.NoError(t, g.Check())
	assert.PanicsWithValue(t, `ecs: component Place is declared after game "early" has started; declare it before the first server or client`,
		func() { ecs.Component[Place](g) })
}

func TestTheOrderOfDeclarationDoesNotReachTheWire(t *testing.T) {
	describe := func(names ...string) []plan.DescriptionLine {
		g := ecs.NewGame("order")
		for _, name := range names {
			ecs.Kind(g, name, ecs.Has(ecs.Tag(g, name)))
		}
		p, err := plan.Of(g)
		require.NoError(t, err)
		return p.Description
	}
	assert.Equal(t, describe("a", "b", "c"), describe("c", "a", "b"))
	assert.NotEqual(t, describe("a", "b", "c"), describe("a", "b", "d"))
}

func TestFlagsMeanTheSameJoinedAsListed(t *testing.T) {
	describe := func(opts ...ecs.Option) []plan.DescriptionLine {
		g := ecs.NewGame("flags")
		ecs.Component[Place](g, opts...)
		p, err := plan.Of(g)
		require.NoError(t, err)
		return p.Description
	}
	joined := describe(ecs.Predicted | ecs.OwnerOnly)
	assert.Equal(t, describe(ecs.Predicted, ecs.OwnerOnly), joined)
	assert.Contains(t, joined, plan.DescriptionLine{Subject: "component Place", Detail: "ServerAuthoritative, OwnerOnly, Predicted"})
}

func TestAMisplacedOptionForPredictingEveryoneIsReportedOnce(t *testing.T) {
	for want, declare := range map[string]func(*ecs.Game){
		"make it Shared":                   func(g *ecs.Game) { ecs.Input[Place](g, ecs.PredictedByAll) },
		"declare it with ecs.Input":        func(g *ecs.Game) { ecs.Component[Place](g, ecs.Shared) },
		"drop Predicted or PredictedByAll": func(g *ecs.Game) { ecs.Resource[Place](g, ecs.PredictedByAll) },
	} {
		g := ecs.NewGame("mistaken")
		declare(g)
		require.ErrorContains(t, g.Check(), want)
		assert.Equal(t, 1, strings.Count(g.Check().Error(), "Place"), g.Check())
	}
}
