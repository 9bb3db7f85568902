package rocks

import (
	"math"
	"math/rand/v2"
)

const (
	count = 250
	// bounds is the radius of the ball that the rocks are kept in.
	bounds = 31.5
	// stepSeconds is the length of a physics step. There are two in a tick.
	stepSeconds = 1.0 / 60

	pull        = 10   // units a second², toward the centre, on a rock that is out of bounds
	thrust      = 5    // units a second², toward its cruising speed, on any other
	spinDamping = 0.05 // share of its spin that a rock loses in a second
	restitution = 0.3
	friction    = 0.5
	// inertia is a solid sphere's mass × radius² ÷ its moment of inertia.
	inertia = 2.5
)

// sphere is a rock's physical state.
type sphere struct {
	position, velocity vector
	rotation           quaternion
	spin               vector // radians a second
	radius, mass       float64
	cruisingSpeed      float64
}

// newSpheres scatters the rocks. The same seed gives the same scene.
func newSpheres(seed uint64) []sphere {
	random := rand.New(rand.NewPCG(seed, 1))
	spheres := make([]sphere, count)
	for i := range spheres {
		s := &spheres[i]
		size := 0.25 + 0.75*random.Float64()
		s.radius = 1.5 * size
		s.mass = size * size * size
		direction := inUnitBall(random)
		s.position = inUnitBall(random).scale(bounds)
		s.spin = inUnitBall(random).scale(math.Pi / 4)
		s.rotation = quaternion{vector{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}, random.NormFloat64()}
		s.cruisingSpeed = 1 + 3*random.Float64()
		s.velocity = direction.scale(s.cruisingSpeed / direction.length())
	}
	return spheres
}

func inUnitBall(random *rand.Rand) vector {
	for {
		v := vector{2*random.Float64() - 1, 2*random.Float64() - 1, 2*random.Float64() - 1}
		if v.length() < 1 {
			return v
		}
	}
}

// step advances every sphere by stepSeconds.
func step(spheres []sphere) {
	for i := range spheres {
		s := &spheres[i]
		s.accelerate()
		for j := range i {
			s.collide(&spheres[j])
		}
		s.position = s.position.plus(stepSeconds, s.velocity)
		s.spin = s.spin.scale(1 - spinDamping*stepSeconds)
		s.rotation = s.rotation.turn(s.spin, stepSeconds)
	}
}

func (s *sphere) accelerate() {
	if distance := s.position.length(); distance > bounds {
		s.velocity = s.velocity.plus(-pull*stepSeconds/distance, s.position)
		return
	}
	speed := s.velocity.length()
	change := min(max(s.cruisingSpeed-speed, -thrust*stepSeconds), thrust*stepSeconds)
	s.velocity = s.velocity.scale((speed + change) / speed)
}

// collide gives two spheres the impulse of a contact, if they overlap and are closing in.
func (s *sphere) collide(other *sphere) {
	offset, reach := s.position.plus(-1, other.position), s.radius+other.radius
	if offset.dot(offset) > reach*reach {
		return
	}
	normal := offset.scale(1 / offset.length())
	// relative is the velocity of one surface against the other, where they touch.
	relative := s.velocity.plus(-1, other.velocity).plus(-s.radius, s.spin.cross(normal)).plus(-other.radius, other.spin.cross(normal))
	separating := relative.dot(normal)
	if separating >= 0 {
		return
	}
	reducedMass := 1 / (1/s.mass + 1/other.mass)
	push := -(1 + restitution) * separating * reducedMass

	// Friction stops the sliding, unless that takes more than its share of the push.
	sliding := relative.plus(-separating, normal)
	drag := sliding.scale(-min(reducedMass/(1+inertia), friction*push/(sliding.length()+1e-9)))

	impulse, torque := drag.plus(push, normal), normal.cross(drag)
	s.velocity = s.velocity.plus(1/s.mass, impulse)
	other.velocity = other.velocity.plus(-1/other.mass, impulse)
	s.spin = s.spin.plus(-inertia/(s.mass*s.radius), torque)
	other.spin = other.spin.plus(-inertia/(other.mass*other.radius), torque)
}
