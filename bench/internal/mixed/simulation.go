package mixed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/components"
)

// How many entities there are of each archetype, and in all.
const (
	walkerCount = 400
	namedCount  = 200
	bodyCount   = 150
	shotCount   = 100
	propCount   = 100
	chestCount  = 50
	size        = walkerCount + namedCount + bodyCount + shotCount + propCount + chestCount
)

const (
	shotTicks   = crowd.Rate / 2 // for which a shot lives
	shotSpeed   = 15             // units a second
	chestItems  = 20
	tagsPerTick = 5
)

// simulation is the server's world. The same seed gives the same game.
type simulation struct {
	world donburi.World
	// lasting is every entity but the shots, in spawn order.
	lasting []*donburi.Entry
	// shots has one living shot in each place. Each is replaced as it dies.
	shots  []*donburi.Entry
	crowd  *crowd.Crowd
	bodies []body
	chests []*donburi.Entry
	random *rand.Rand
	tick   int
}

// body is an entity that drifts and spins, with its state that is not replicated.
type body struct {
	entry    *donburi.Entry
	velocity components.Vec3 // units a second
	start    components.Quat // its rotation at tick 0
	axis     components.Vec3
	spin     float64 // radians a second
}

func newSimulation(seed uint64) *simulation {
	s := &simulation{crowd: crowd.New(seed, 1, 0, crowd.Border), random: rand.New(rand.NewPCG(seed, 3))}
	s.world = s.crowd.World
	spawns := slices.Concat(
		slices.Repeat([]func(){s.addWalker}, walkerCount),
		slices.Repeat([]func(){s.addNamed}, namedCount),
		slices.Repeat([]func(){s.addBody}, bodyCount),
		slices.Repeat([]func(){s.addShot}, shotCount),
		slices.Repeat([]func(){s.addProp}, propCount),
		slices.Repeat([]func(){s.addChest}, chestCount),
	)
	for _, i := range s.random.Perm(size) {
		spawns[i]()
	}
	for i, e := range s.lasting {
		if e.HasComponent(target) {
			other := (i + 1 + s.random.IntN(len(s.lasting)-1)) % len(s.lasting)
			target.Get(e).Entity = s.lasting[other].Entity()
		}
	}
	return s
}

func (s *simulation) addWalker() { s.lasting = append(s.lasting, s.crowd.Add()) }

func (s *simulation) addNamed() {
	e := s.crowd.Add(namedComponents...)
	name.Get(e).Text = fmt.Sprintf("%012x", s.random.Uint64()>>16)
	s.lasting = append(s.lasting, e)
}

func (s *simulation) addBody() {
	b := body{
		entry:    s.create(bodyComponents),
		velocity: s.vector(3),
		start:    components.AxisAngle(s.vector(1).Unit(), s.within(math.Pi)),
		axis:     s.vector(1).Unit(),
		spin:     0.5 + 1.5*s.random.Float64(),
	}
	place.Get(b.entry).At = s.vector(crowd.Border)
	rotation.Get(b.entry).Quat = b.start
	s.bodies = append(s.bodies, b)
	s.lasting = append(s.lasting, b.entry)
}

func (s *simulation) addShot() { s.shots = append(s.shots, s.newShot()) }

func (s *simulation) newShot() *donburi.Entry {
	const flight = shotSpeed * shotTicks / float32(crowd.Rate)
	e := s.create(shotComponents)
	crowd.Position.SetValue(e, s.position(crowd.Border-flight))
	crowd.Velocity.SetValue(e, crowd.VelocityData(components.Heading(s.within(math.Pi)).Scale(shotSpeed)))
	shot.Get(e).Damage = uint8(s.random.IntN(101))
	return e
}

func (s *simulation) addProp() {
	e := s.create(propComponents)
	crowd.Position.SetValue(e, s.position(crowd.Border))
	crowd.Heading.Get(e).Angle = s.within(math.Pi)
	prop.Get(e).Model = uint8(s.random.IntN(32))
	s.lasting = append(s.lasting, e)
}

func (s *simulation) addChest() {
	e := s.create(chestComponents)
	crowd.Position.SetValue(e, s.position(crowd.Border))
	for range chestItems {
		chest.Get(e).Items = append(chest.Get(e).Items, s.item())
	}
	s.chests = append(s.chests, e)
	s.lasting = append(s.lasting, e)
}

// Step plays one tick.
func (s *simulation) Step() {
	s.tick++
	s.crowd.Step()
	for i := range s.bodies {
		s.bodies[i].move(s.tick)
	}
	s.moveShots()
	items := chest.Get(s.chests[s.random.IntN(chestCount)]).Items
	items[s.random.IntN(chestItems)] = s.item()
	for range tagsPerTick {
		toggleTag(s.lasting[s.random.IntN(len(s.lasting))])
	}
}

func (b *body) move(tick int) {
	at := &place.Get(b.entry).At
	next := at.Add(b.velocity.Scale(1.0 / crowd.Rate))
	if max(next.X, -next.X, next.Y, -next.Y, next.Z, -next.Z) > crowd.Border {
		b.velocity = b.velocity.Scale(-1)
	} else {
		*at = next
	}
	angle := math.Remainder(b.spin*float64(tick)/crowd.Rate, 2*math.Pi)
	rotation.Get(b.entry).Quat = components.AxisAngle(b.axis, float32(angle)).Mul(b.start)
}

func (s *simulation) moveShots() {
	for i, e := range s.shots {
		if (s.tick+i)%shotTicks == 0 {
			e.Remove()
			s.shots[i] = s.newShot()
			continue
		}
		position, velocity := crowd.Position.Get(e), crowd.Velocity.Get(e)
		position.X += velocity.X / crowd.Rate
		position.Y += velocity.Y / crowd.Rate
	}
}

// toggleTag gives an entity the tag, or takes it away.
func toggleTag(e *donburi.Entry) {
	if e.HasComponent(marked) {
		e.RemoveComponent(marked)
	} else {
		e.AddComponent(marked)
	}
}

func (s *simulation) create(archetype []donburi.IComponentType) *donburi.Entry {
	return s.world.Entry(s.world.Create(archetype...))
}

// within draws a number within ±limit.
func (s *simulation) within(limit float32) float32 { return limit * (2*s.random.Float32() - 1) }

func (s *simulation) position(limit float32) crowd.PositionData {
	return crowd.PositionData{X: s.within(limit), Y: s.within(limit)}
}

func (s *simulation) vector(limit float32) components.Vec3 {
	return components.Vec3{X: s.within(limit), Y: s.within(limit), Z: s.within(limit)}
}

func (s *simulation) item() Item {
	return Item{Type: uint16(s.random.IntN(1000)), Count: uint8(1 + s.random.IntN(99))}
}
