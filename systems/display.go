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
	return newOption("Fade", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		p.Fade = halfLife
		return positive("half-life", halfLife)
	})
}

// Stepped shows a float field without blending, as fields of other types are.
// Otherwise floats blend in a straight line, angles by the shorter arc and quaternions on the sphere.
func Stepped(field string) ecs.Option {
	return newOption("Stepped", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		span, err := p.FloatsAt(field)
		p.Stepped = append(p.Stepped, span)
		return err
	})
}

// Blend interpolates a field of any type with the game's own function.
func Blend[F any](field string, blend func(from, to F, fraction float32) F) ecs.Option {
	return newOption("Blend", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		t, offset, err := locate(p.Type.Typ(), field)
		if err != nil {
			return err
		}
		if !travels(p, field) {
			return fmt.Errorf("%s does not travel, so there is nothing to blend", field)
		}
		at := func(value *schema.Value) *F { return schema.As[F](value.At(offset)) }
		p.Blends = append(p.Blends, func(out, from, to *schema.Value, fraction float32) { *at(out) = blend(*at(from), *at(to), fraction) })
		return takes[F](blend, t)
	})
}

// Hermite interpolates a position along the curve that its velocity, per second,
// gives. The velocity may lie in another component, as in "Velocity2D.Linear".
func Hermite(position, velocity string) ecs.Option {
	return newOption("Hermite", func(game *plan.Plan, p *plan.ComponentSpec) error { return addMotion(game, p, position, velocity, 0) })
}

// Extrapolate shows the newest value instead of the past, with a position run on by its velocity, as
// for [Hermite], for up to limit. If no news comes for as long again, it returns to the server's value.
func Extrapolate(position, velocity string, limit time.Duration) ecs.Option {
	return newOption("Extrapolate", func(game *plan.Plan, p *plan.ComponentSpec) error {
		p.ShowsNewest = true
		return cmp.Or(addMotion(game, p, position, velocity, limit), positive("limit", limit))
	})
}

func addMotion(game *plan.Plan, p *plan.ComponentSpec, position, velocity string, limit time.Duration) error {
	at, err := p.FloatsAt(position)
	if err != nil {
		return err
	}
	holder, path := p, velocity
	for _, other := range game.Kinds[0].Specs {
		if rest, ok := strings.CutPrefix(velocity+".", other.Name+"."); ok && other.Component != p.Component {
			if _, err := p.FloatsAt(velocity); err != nil {
				holder, path = other, strings.TrimSuffix(rest, ".")
			}
		}
	}
	by, err := holder.FloatsAt(path)
	if err == nil && by.To-by.From != at.To-at.From {
		err = fmt.Errorf("%s has %d floats and %s has %d; they must match", position, at.To-at.From, velocity, by.To-by.From)
	}
	p.Motions = append(p.Motions, plan.Motion{Position: at, Velocity: holder.Floats[by.From:by.To], VelocityIn: holder.Component, Limit: limit})
	return err
}

// Smooth shows the newest value instead of the past, and closes half of the gap to it in each half-life.
func Smooth(halfLife time.Duration) ecs.Option {
	return newOption("Smooth", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		p.ShowsNewest, p.Fade = true, halfLife
		return positive("half-life", halfLife)
	})
}

// Chase shows a position moving toward its newest value, or with [Extrapolate] toward
// where that leads, at the entity's own speed per second. A nil speed is the one that
// the last updates showed. It is never slower than least, so that a stopped entity
// arrives, and it hurries when it is more than half a second behind; add [TeleportBeyond]
// for what is too far to walk. The speed may come from any of the entity's components.
//
// With [Simulate] and [ecs.Predicted] it follows the prediction, and so limits how fast a correction moves.
func Chase(position string, speed func(*donburi.Entry) float32, least float32) ecs.Option {
	return newOption("Chase", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		at, err := p.FloatsAt(position)
		p.ShowsNewest, p.Chases = true, append(p.Chases, plan.Chase{Position: at, Speed: speed, MinSpeed: float64(least)})
		return cmp.Or(err, positive("least speed", least))
	})
}

// Constrain lets the game adjust each value that is about to be shown, say to keep an extrapolated
// player out of the floor. Known is the true value that it set out from. The simulation never sees the result.
func Constrain[T any](adjust func(e *donburi.Entry, known T, shown *T)) ecs.Option {
	return newOption("Constrain", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		p.Constrain = func(e *donburi.Entry, known, shown *schema.Value) {
			adjust(e, *schema.As[T](known), schema.As[T](shown))
		}
		return takes[T](adjust, p.Type.Typ())
	})
}

// TeleportBeyond shows the component jumping, not travelling, whenever a position has further than distance to go.
func TeleportBeyond(position string, distance float64) ecs.Option {
	return newOption("TeleportBeyond", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		at, err := p.FloatsAt(position)
		p.Teleports = append(p.Teleports, plan.Teleport{Position: at, Distance: distance})
		return cmp.Or(err, positive("distance", distance))
	})
}

// Teleport shows an entity jumping to the values that it has after this tick, however near. It is
// called where those are written. The entity is sent whole again, so it is not for every tick.
func Teleport(side ecs.Side, e *donburi.Entry) {
	if m := plan.LiveMeta(e); m != nil && m.Instance != nil {
		plan.InstanceOf(side).Driver.Teleport(m)
	}
}
