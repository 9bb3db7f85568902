package systems

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Global is a local tag that sends an entity to every player, whatever [Nearby] and [Group] say. The same then goes for
// all entities that are linked to it by [Parent]. The rule given to the server's SetView may still hide them.
var Global *donburi.ComponentType[donburi.Tag] = globalTag

// globalTag keeps the internal package's name out of Global's documentation.
var globalTag = plan.GlobalType

// Nearby sends an entity only to the players that are within radius of its position, which has two or three floats.
// The entity stays in a player's view until it is further away than radius plus margin.
// A player is wherever its own entities with such a position are, not counting those that it spawned.
//
// All of a game's positions share one space. A position of two floats is compared with the first two floats of any other.
// The position may list its axes: where Y is up, "Pos.X,Pos.Z" measures along the ground.
//
// An entity with several Nearby and [Group] rules is sent if any of them says so. An entity with none is sent to everyone.
func Nearby(position string, radius, margin float64) ecs.Option {
	return newOption("Nearby", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		var axes []plan.Float
		var err error
		for path := range strings.SplitSeq(position, ",") {
			floats, pathErr := spec.FloatsAt(strings.TrimSpace(path))
			axes = append(axes, spec.Floats[floats.From:floats.To]...)
			err = cmp.Or(err, pathErr)
		}
		switch n := len(axes); {
		case err == nil && n != 2 && n != 3:
			err = fmt.Errorf("%q has %d floats; a position has two or three", position, n)
		case !(margin >= 0): // NaN too
			err = fmt.Errorf("its margin is %v; it must be 0 or more", margin)
		}
		spec.Position, spec.Radius, spec.Margin = axes, radius, margin
		return cmp.Or(err, checkPositive("radius", radius))
	})
}

// Group sends an entity only to the players that own an entity with the same value in an integer field, such as a team.
func Group(field string) ecs.Option {
	return newOption("Group", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		t, offset, err := fieldAt(spec.Type.Typ(), field)
		if err != nil {
			return err
		}
		if t.Kind() < reflect.Int || t.Kind() > reflect.Uint64 {
			return fmt.Errorf("%q is a %s; a group is named by an integer", field, t)
		}
		spec.InterestGroup = func(value *schema.Value) uint64 {
			v := value.At(offset).Reflect(t)
			if v.CanInt() {
				return uint64(v.Int())
			}
			return v.Uint()
		}
		return nil
	})
}

// Parent links an entity to the one that a reference field names, for as long as that exists.
// A parent and all its descendants enter and leave a player's view in the same snapshot, and the topmost parent decides for all.
// A client shows them from the same frame, and removes them in the same frame, whatever their display modes.
//
// Parent neither despawns a child nor moves it. To move it, use [Attach].
func Parent(field string) ecs.Option {
	return newOption("Parent", func(_ *plan.Plan, spec *plan.ComponentSpec) error { return setParent(spec, field) })
}

func setParent(spec *plan.ComponentSpec, field string) error {
	t, offset, err := fieldAt(spec.Type.Typ(), field)
	switch {
	case err != nil:
		return err
	case t != reflect.TypeFor[donburi.Entity]():
		return fmt.Errorf("%q is a %s; it must be a donburi.Entity", field, t)
	case spec.Parent != nil && spec.ParentField != field:
		return fmt.Errorf("%q and %q both name a parent; a component can name only one", spec.ParentField, field)
	}
	spec.ParentField = field
	spec.Parent = func(value *schema.Value) donburi.Entity { return *schema.As[donburi.Entity](value.At(offset)) }
	return nil
}

// Importance sets how often an entity is sent, relative to others, when a player's budget is too small for all of them.
// The default is 1. An entity at the edge of its [Nearby] radius counts a quarter as much as one at the centre.
func Importance(weight float64) ecs.Option {
	return newOption("Importance", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		spec.Importance = weight
		return checkPositive("weight", weight)
	})
}

// Throttle sends a component's changes to observers at most so many times a second.
// Unless another option says how it is shown, it is shown as with [Smooth].
func Throttle(perSecond float64) ecs.Option {
	return newOption("Throttle", func(game *plan.Plan, spec *plan.ComponentSpec) error {
		if spec.Authority == plan.ClientSimulated || spec.AnyClientRuns() {
			return fmt.Errorf("clients run %s forward from what they are sent, so that cannot be held back", spec.Name)
		}
		if err := checkPositive("rate", perSecond); err != nil || perSecond >= float64(game.SendRate) {
			return err
		}
		spec.SendEvery = int64(min(float64(game.SendRate)/perSecond+0.999, 1<<20)) // rounded up
		if !spec.ShowsNewest && len(spec.Floats) > 0 {
			spec.ShowsNewest = true
			spec.FadeHalfLife = cmp.Or(spec.FadeHalfLife, time.Duration(float64(time.Second)/perSecond/2))
		}
		return nil
	})
}
