package systems

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Fade sets the half-life with which a correction, or any other jump, fades out of what is shown. The default is 60 ms.
func Fade(halfLife time.Duration) ecs.Option {
	return newOption("Fade", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		spec.FadeHalfLife = halfLife
		return checkPositive("half-life", halfLife)
	})
}

// Stepped shows a float field without blending, like a field of any other type.
// By default floats blend in a straight line, angles by the shorter arc and quaternions on the sphere.
func Stepped(field string) ecs.Option {
	return newOption("Stepped", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		floats, err := spec.FloatsAt(field)
		spec.Stepped = append(spec.Stepped, floats)
		return err
	})
}

// Blend interpolates a field of any type with the game's own function.
// Where the component is predicted or smoothed instead, the function gives only the field's floats.
func Blend[F any](field string, blend func(from, to F, fraction float32) F) ecs.Option {
	return newOption("Blend", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		t, offset, err := fieldAt(spec.Type.Typ(), field)
		if err != nil {
			return err
		}
		if !spec.Travels(field) {
			return fmt.Errorf("%s does not travel, so there is nothing to blend", field)
		}
		fieldIn := func(value *schema.Value) *F { return schema.As[F](value.At(offset)) }
		floats, _ := spec.FloatsAt(field) // it need not hold any
		spec.Blends = append(spec.Blends, plan.Blend{Floats: floats, Run: func(inst *plan.Instance, out, from, to *schema.Value, fraction float32) {
			defer inst.HoldPanic()
			*fieldIn(out) = blend(*fieldIn(from), *fieldIn(to), fraction)
		}})
		return checkFunction[F](blend, t)
	})
}

// Hermite interpolates a position along a curve that matches its velocity, which is in units per second.
// The velocity may lie in another component, as in "Velocity2D.Linear". That of a quaternion, whose last
// number must be W, is an angular velocity: three floats along the axis, whose length is in radians per second.
func Hermite(position, velocity string) ecs.Option {
	return newOption("Hermite", func(game *plan.Plan, spec *plan.ComponentSpec) error {
		return addMotion(game, spec, position, velocity, 0)
	})
}

// Extrapolate shows the newest value instead of the past, and moves a position on by its velocity for up to limit.
// The velocity is named as for [Hermite]. If no update comes for another limit, the position returns to the server's value.
func Extrapolate(position, velocity string, limit time.Duration) ecs.Option {
	return newOption("Extrapolate", func(game *plan.Plan, spec *plan.ComponentSpec) error {
		spec.ShowsNewest = true
		return cmp.Or(addMotion(game, spec, position, velocity, limit), checkPositive("limit", limit))
	})
}

func addMotion(game *plan.Plan, spec *plan.ComponentSpec, position, velocity string, limit time.Duration) error {
	pos, err := spec.FloatsAt(position)
	if err != nil {
		return err
	}
	// The velocity's path may start with the name of another component. A field of this component takes precedence.
	velocitySpec, path := spec, velocity
	for _, other := range game.Kinds[0].Specs {
		if rest, ok := strings.CutPrefix(velocity+".", other.Name+"."); ok && other.Component != spec.Component {
			if _, err := spec.FloatsAt(velocity); err != nil {
				velocitySpec, path = other, strings.TrimSuffix(rest, ".")
			}
		}
	}
	vel, err := velocitySpec.FloatsAt(path)
	angular := pos.To-pos.From == 4 && spec.Floats[pos.From].Class == schema.Quaternion && vel.To-vel.From == 3
	if err == nil && vel.To-vel.From != pos.To-pos.From && !angular {
		err = fmt.Errorf("%s has %d floats and %s has %d; they must match", position, pos.To-pos.From, velocity, vel.To-vel.From)
	}
	spec.Motions = append(spec.Motions, plan.Motion{Position: pos, Velocity: velocitySpec.Floats[vel.From:vel.To], VelocityIn: velocitySpec.Component, Limit: limit})
	return err
}

// Smooth shows the newest value instead of the past. What is shown closes half of its gap to that value in each half-life.
func Smooth(halfLife time.Duration) ecs.Option {
	return newOption("Smooth", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		spec.ShowsNewest, spec.FadeHalfLife = true, halfLife
		return checkPositive("half-life", halfLife)
	})
}

// Chase shows a position moving toward its newest value, or with [Extrapolate] toward the extrapolated one.
//
// Speed returns the entity's speed in units per second, and may read any of its components. If speed is nil,
// the speed is measured from the last updates. The position never moves slower than least, so that it arrives
// when the entity has stopped. It speeds up when it is more than half a second behind.
// Add [TeleportBeyond] for distances that are too far to travel.
//
// With [Simulate] and [ecs.Predicted] it follows the prediction, and so limits how fast a correction moves.
func Chase(position string, speed func(*donburi.Entry) float32, least float32) ecs.Option {
	return newOption("Chase", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		pos, err := spec.FloatsAt(position)
		spec.ShowsNewest = true
		chase := plan.Chase{Position: pos, MinSpeed: float64(least)}
		if speed != nil {
			chase.Speed = func(e *donburi.Entry) float32 {
				defer plan.HoldPanicFor(e)
				return speed(e)
			}
		}
		spec.Chases = append(spec.Chases, chase)
		return cmp.Or(err, checkPositive("least speed", least))
	})
}

// Constrain lets the game adjust each value that is about to be shown, say to keep an extrapolated player out of the floor.
// Known is the true value from which the shown one was derived. The simulation never sees the result.
func Constrain[T any](adjust func(e *donburi.Entry, known T, shown *T)) ecs.Option {
	return newOption("Constrain", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		spec.Constrain = func(e *donburi.Entry, known, shown *schema.Value) {
			defer plan.HoldPanicFor(e)
			adjust(e, *schema.As[T](known), schema.As[T](shown))
		}
		return checkFunction[T](adjust, spec.Type.Typ())
	})
}

// TeleportBeyond shows the component's change as a jump whenever a position has further than distance to go.
// An angle goes by the shorter arc, and a quaternion's distance is in radians.
func TeleportBeyond(position string, distance float64) ecs.Option {
	return newOption("TeleportBeyond", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		pos, err := spec.FloatsAt(position)
		spec.Teleports = append(spec.Teleports, plan.Teleport{Position: pos, Distance: distance})
		return cmp.Or(err, checkPositive("distance", distance))
	})
}

// Teleport shows an entity jumping to the values that it has after this tick, however small the move.
// Call it where those values are written. The whole entity is sent again, so do not call it every tick.
func Teleport(side ecs.Side, e *donburi.Entry) {
	if m := plan.LiveMeta(e); m != nil && m.Instance != nil {
		plan.InstanceOf(side).Driver.Teleport(m)
	}
}
