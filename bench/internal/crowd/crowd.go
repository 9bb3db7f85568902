package crowd

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/filter"

	"github.com/oyako-net/oyako/ecs"
)

const (
	// Size is the number of entities.
	Size = 1000
	// Rate is the number of ticks, and of snapshots, in a second.
	Rate = 30
	// Steps is the number of steps in one unit of a position or velocity.
	Steps = 64
	// StateBytes is the size of one entity's components: five float32 and two bytes.
	StateBytes = 22
	// Border is how far from the centre a walker may go along each axis, in units.
	Border = 512

	headingSteps = 1024
	headingStep  = 2 * math.Pi / headingSteps // radians
)

type (
	// PositionData is in units.
	PositionData struct {
		X, Y float32 `net:"min=-512,max=512,step=1/64"`
	}
	// VelocityData is in units a second.
	VelocityData struct {
		X, Y float32 `net:"min=-16,max=16,step=1/64"`
	}
	// HeadingData is in radians.
	HeadingData struct {
		Angle float32 `net:"angle,bits=10"`
	}
	// HealthData is hit points.
	HealthData struct {
		Points uint8 `net:"min=0,max=100"`
	}
	// AnimationData is the clip that is playing.
	AnimationData struct {
		Clip uint8 `net:"enum=8"`
	}
)

// The five components, which every entity has.
var (
	Position  = donburi.NewComponentType[PositionData]()
	Velocity  = donburi.NewComponentType[VelocityData]()
	Heading   = donburi.NewComponentType[HeadingData]()
	Health    = donburi.NewComponentType[HealthData]()
	Animation = donburi.NewComponentType[AnimationData]()

	Components = []donburi.IComponentType{Position, Velocity, Heading, Health, Animation}
)

// NewQuery returns a query for the crowd's entities.
func NewQuery() *donburi.Query { return donburi.NewQuery(filter.Contains(Components...)) }

// Crowd is a world of walking entities. The same seed gives the same movement.
type Crowd struct {
	World donburi.World
	// Entries are the walkers. In a world of their own, their donburi ids run from 1 up.
	Entries []*donburi.Entry

	motions   []motion // parallel to Entries
	moveEvery int      // one entity in this many moves
	border    float64
	random    *rand.Rand
}

// motion is a walker's state that is not replicated: speed in units a second, and turn in radians a second.
type motion struct{ speed, turn float64 }

// New places size walkers at random within ±border, in a new world. One in moveEvery of them moves.
func New(seed uint64, moveEvery, size int, border float64) *Crowd {
	c := &Crowd{World: ecs.NewWorld(), moveEvery: moveEvery, border: border, random: rand.New(rand.NewPCG(seed, 0))}
	for range size {
		c.Add()
	}
	return c
}

// Add places another walker at random. It has the extra components too.
func (c *Crowd) Add(extra ...donburi.IComponentType) *donburi.Entry {
	within := func(low, high float64) float64 { return low + (high-low)*c.random.Float64() }
	e := c.World.Entry(c.World.Create(slices.Concat(Components, extra)...))
	Position.SetValue(e, PositionData{float32(within(-c.border, c.border)), float32(within(-c.border, c.border))})
	Heading.Get(e).Angle = float32(within(-math.Pi, math.Pi))
	Health.Get(e).Points = 100
	Animation.Get(e).Clip = uint8(c.random.IntN(8))
	m := motion{speed: within(4.5, 5.5)}
	if len(c.Entries)%c.moveEvery == 0 {
		c.walk(e, &m)
	}
	c.Entries = append(c.Entries, e)
	c.motions = append(c.motions, m)
	return e
}

// AppendWalkers appends the values of each of the entries.
func (c *Crowd) AppendWalkers(dst []Walker) []Walker {
	for _, e := range c.Entries {
		dst = append(dst, WalkerOf(e))
	}
	return dst
}

// Step plays one tick.
func (c *Crowd) Step() {
	size := len(c.Entries)
	for i := 0; i < size; i += c.moveEvery {
		c.walk(c.Entries[i], &c.motions[i])
	}
	for range size / 100 {
		health := Health.Get(c.Entries[c.random.IntN(size)])
		animation := Animation.Get(c.Entries[c.random.IntN(size)])
		health.Points = c.randomOther(health.Points, 101)
		animation.Clip = c.randomOther(animation.Clip, 8)
	}
}

// randomOther draws any value below n but the old one.
func (c *Crowd) randomOther(old uint8, n int) uint8 {
	return uint8((int(old) + 1 + c.random.IntN(n-1)) % n)
}

func (c *Crowd) walk(e *donburi.Entry, m *motion) {
	position, heading, border := Position.Get(e), Heading.Get(e), c.border
	m.turn = min(max(0.95*m.turn+0.2*c.random.NormFloat64(), -2), 2)
	angle := float64(heading.Angle) + m.turn/Rate
	sin, cos := math.Sincos(angle)
	vx, vy := m.speed*cos, m.speed*sin
	x, y := float64(position.X)+vx/Rate, float64(position.Y)+vy/Rate
	if math.Abs(x) > border {
		x, vx, angle = math.Copysign(2*border, x)-x, -vx, math.Pi-angle
	}
	if math.Abs(y) > border {
		y, vy, angle = math.Copysign(2*border, y)-y, -vy, -angle
	}
	*position = PositionData{float32(x), float32(y)}
	heading.Angle = float32(math.Remainder(angle, 2*math.Pi))
	Velocity.SetValue(e, VelocityData{float32(vx), float32(vy)})
}
