package mixed

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

// rotationBits is the precision of a quat tag that gives none.
const rotationBits = 10

type (
	// NameData is 12 bytes long.
	NameData struct{ Text string }
	// TargetData refers to another entity.
	TargetData struct{ Entity donburi.Entity }
	// PlaceData is a position in space, in units.
	PlaceData struct {
		At components.Vec3 `net:"min=-512,max=512,step=1/64"`
	}
	// RotationData is an orientation in space.
	RotationData struct {
		Quat components.Quat `net:"quat"`
	}
	// ShotData is what a shot takes of its victim's health.
	ShotData struct {
		Damage uint8 `net:"min=0,max=100"`
	}
	// PropData is the model that a prop is drawn with.
	PropData struct {
		Model uint8 `net:"enum=32"`
	}
	// ChestData is what a chest holds.
	ChestData struct{ Items []Item }
	// Item is a stack of things in a chest.
	Item struct {
		Type  uint16
		Count uint8
	}
)

// The components beyond the crowd's, and the tag that entities gain and lose.
var (
	name     = donburi.NewComponentType[NameData]()
	target   = donburi.NewComponentType[TargetData]()
	place    = donburi.NewComponentType[PlaceData]()
	rotation = donburi.NewComponentType[RotationData]()
	shot     = donburi.NewComponentType[ShotData]()
	prop     = donburi.NewComponentType[PropData]()
	chest    = donburi.NewComponentType[ChestData]()
	marked   = donburi.NewTag("Marked")
)

// The archetypes beyond the crowd's. A named walker has the crowd's components too.
var (
	namedComponents = []donburi.IComponentType{name, target}
	bodyComponents  = []donburi.IComponentType{place, rotation}
	shotComponents  = []donburi.IComponentType{crowd.Position, crowd.Velocity, shot}
	propComponents  = []donburi.IComponentType{crowd.Position, crowd.Heading, prop}
	chestComponents = []donburi.IComponentType{crowd.Position, chest}
)

// newGame declares every component, with the default options.
func newGame() *ecs.Game {
	game := crowd.NewGame()
	ecs.Register(game, name)
	ecs.Register(game, target)
	ecs.Register(game, place)
	ecs.Register(game, rotation)
	ecs.Register(game, shot)
	ecs.Register(game, prop)
	ecs.Register(game, chest)
	ecs.Register(game, marked)
	return game
}
