package rocks

import (
	"errors"
	"fmt"
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/blend"
	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

const (
	// Ticks is the number that is measured, after warmUp. The scene's contacts need that long to become steady.
	Ticks  = 900
	warmUp = 200
	rate   = 30

	positionStep = 0.01
	rotationBits = 11
)

// pose is all that is replicated of a rock.
type pose struct {
	Position components.Vec3 `net:"min=-64,max=64,step=0.01"`
	Rotation components.Quat `net:"quat,bits=11"`
}

func (s *sphere) pose() pose {
	p, q := s.position, s.rotation
	return pose{
		components.Vec3{X: float32(p.x), Y: float32(p.y), Z: float32(p.z)},
		components.Quat{X: float32(q.v.x), Y: float32(q.v.y), Z: float32(q.v.z), W: float32(q.w)},
	}
}

// Measure returns the mean payload for one rock in one snapshot, to a client whose newest baseline is age snapshots old.
// It checks what that client shows at every tick.
func Measure(seed uint64, age, ticks int) (bytesPerUpdate float64, err error) {
	m, err := newMatch(seed, age)
	if err != nil {
		return 0, fmt.Errorf("rocks: %w", err)
	}
	if err := m.play(warmUp); err != nil {
		return 0, err
	}
	before, _ := harness.Sent(m.harness.Server)
	err = m.play(ticks)
	after, _ := harness.Sent(m.harness.Server)
	return float64(after-before) / float64(ticks*count), errors.Join(err, m.harness.Server.Close(""))
}

// match is the scene on a server, with one client.
type match struct {
	harness *harness.Harness
	pose    *donburi.ComponentType[pose]
	spheres []sphere
	entries []*donburi.Entry // parallel to spheres
	past    *harness.Past[pose]
}

func newMatch(seed uint64, age int) (m *match, err error) {
	game, world := ecs.NewGame("rocks", ecs.TickRate(rate), ecs.SendRate(rate)), ecs.NewWorld()
	m = &match{pose: ecs.Component[pose](game), spheres: newSpheres(seed)}
	for range m.spheres {
		e := world.Entry(world.Create(m.pose))
		m.pose.Get(e).Rotation.W = 1
		m.entries = append(m.entries, e)
	}
	m.harness, err = harness.New(game, world, seed)
	if err != nil {
		return nil, err
	}
	if err := m.harness.Join(age); err != nil {
		return nil, err
	}
	m.past = harness.NewPast(m.harness, m.appendPoses)
	return m, nil
}

func (m *match) appendPoses(dst []pose) []pose {
	for _, e := range m.entries {
		dst = append(dst, m.pose.GetValue(e))
	}
	return dst
}

func (m *match) play(ticks int) error {
	for range ticks {
		step(m.spheres)
		step(m.spheres)
		for i, e := range m.entries {
			m.pose.SetValue(e, m.spheres[i].pose())
		}
		if err := errors.Join(m.harness.Run(1), m.check()); err != nil {
			return fmt.Errorf("rocks, tick %d: %w", m.harness.Server.Tick(), err)
		}
	}
	return nil
}

// check compares what the client shows with the server's own past.
func (m *match) check() error {
	m.past.Record()
	client := m.harness.Clients[0]
	shown, err := m.past.Shown(client)
	if err != nil {
		return err
	}
	for i, e := range m.entries {
		replica, ok := client.Entry(ecs.ID(e))
		if !ok {
			return fmt.Errorf("the client lacks rock %d", i)
		}
		from, to := shown.Before[i], shown.After[i]
		want := pose{blend.Vec3(from.Position, to.Position, shown.Fraction), blend.Quat(from.Rotation, to.Rotation, shown.Fraction)}
		if got := m.pose.GetValue(replica); !want.near(got) {
			return fmt.Errorf("rock %d: %v was shown as %v", i, want, got)
		}
	}
	return nil
}

func (p pose) near(got pose) bool {
	distance := float64(p.Position.Sub(got.Position).Len())
	return distance <= math.Sqrt(3)*positionStep && blend.SameRotation(p.Rotation, got.Rotation, rotationBits)
}
