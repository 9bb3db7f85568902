package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
)

const (
	componentCount = 200 // of the type Sample, each with seven generated tags
	componentsEach = 10  // of those in one entity
)

// game is the game that both sides generate.
type game struct {
	*ecs.Game
	seed       uint64
	components []*component
	input      *component                     // what a player writes
	echo       *donburi.ComponentType[Sample] // predicted: a copy of its player's input
	report     *ecs.MessageType[Report]
}

// component is a Sample with generated tags.
type component struct {
	name           string
	typ            *donburi.ComponentType[Sample]
	rotationBits   int
	schema         *schema.Schema // how it travels
	single, double *schema.Field  // in that schema
}

// Terrain is too long for lanes, so the most bytes that it may take are worked out from its type.
type Terrain struct{ Heights [70_000]int }

// newGame generates a game. It panics if a generated tag is invalid.
func newGame(seed uint64) *game {
	g := &game{Game: ecs.NewGame("crosscheck"), seed: seed}
	r := g.random()
	for i := range componentCount {
		c, options := newComponent(r, fmt.Sprintf("Sample%03d", i))
		c.typ = ecs.Component[Sample](g.Game, options...)
		g.components = append(g.components, c)
	}
	input, options := newComponent(r, "Input")
	input.typ = ecs.Input[Sample](g.Game, options...)
	g.input = input
	g.echo = ecs.Component[Sample](g.Game, ecs.Name("Echo"), ecs.Predicted, ecs.Field("Double", "min=0.2,step=0.01"))
	g.report = ecs.Message[Report](g.Game, ecs.Ordered)
	ecs.Component[Terrain](g.Game)
	g.AddSystem(g.copyInputs)

	p := g.plan()
	for spec := range p.SpecsOf(p.Kinds[0], g.types(g.components)) {
		i := slices.IndexFunc(g.components, func(c *component) bool { return c.typ == spec.Type })
		g.components[i].setSchema(spec.ToObservers)
	}
	for spec := range p.SpecsOf(p.Kinds[0], []donburi.IComponentType{input.typ}) {
		input.setSchema(spec.FromOwner)
	}
	return g
}

// newComponent returns a component that has yet to be declared, and the options for that.
func newComponent(r *rand.Rand, name string) (*component, []ecs.Option) {
	c := &component{name: name, rotationBits: 4 + r.IntN(20)}
	rotation := fmt.Sprintf("quat,bits=%d", c.rotationBits)
	return c, []ecs.Option{
		ecs.Name(name),
		ecs.Field("Single", floatTag(r)),
		ecs.Field("Double", floatTag(r)),
		ecs.Field("Rotation", rotation),
		ecs.Field("Precise", rotation),
		ecs.Field("Int", integerTag(r)),
		ecs.Field("Uint", integerTag(r)),
		ecs.Field("Long", integerTag(r)),
	}
}

func (c *component) setSchema(s *schema.Schema) {
	field := func(name string) *schema.Field {
		i := slices.IndexFunc(s.Fields(), func(f schema.Field) bool { return strings.HasSuffix(f.Name, name) })
		return &s.Fields()[i]
	}
	c.schema, c.single, c.double = s, field(".Single"), field(".Double")
}

// random returns a generator that starts anew from the game's seed.
func (g *game) random() *rand.Rand { return rand.New(rand.NewPCG(g.seed, 0)) }

func (g *game) plan() *plan.Plan {
	p, err := plan.Of(g.Game)
	if err != nil {
		panic(err)
	}
	return p
}

func (g *game) types(components []*component) (types []donburi.IComponentType) {
	for _, c := range components {
		types = append(types, c.typ)
	}
	return types
}

func (g *game) copyInputs(t *ecs.Tick) {
	for e := range t.Each(g.input.typ, g.echo) {
		g.echo.SetValue(e, g.input.typ.GetValue(e))
	}
}

// newServer returns a server whose entities have each generated component once.
func (g *game) newServer() (*replication.Server, error) {
	srv, err := replication.NewServer(g.Game, ecs.NewWorld(), nil)
	if err != nil {
		return nil, err
	}
	for components := range slices.Chunk(g.components, componentsEach) {
		srv.Spawn(nil, g.types(components)...)
	}
	return srv, nil
}

// changeWorld gives each generated component in a world a new value.
func (g *game) changeWorld(w donburi.World, r *rand.Rand) {
	for _, c := range g.components {
		for e := range ecs.All(w, c.typ) {
			c.typ.SetValue(e, c.newSample(r))
		}
	}
}

// describeWorld returns the values of the generated components in a world, one on a line.
func (g *game) describeWorld(w donburi.World) (text []byte) {
	for _, c := range g.components {
		for e := range ecs.All(w, c.typ) {
			text = fmt.Appendf(text, "%s %v\n", c.name, c.typ.GetValue(e))
		}
	}
	return text
}
