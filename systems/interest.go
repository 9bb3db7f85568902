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

// Global is a local tag that shows an entity and its whole family (see [Parent]) to every
// player, whatever [Nearby] and [Group] say. The server's own rule may still hide them.
var Global *donburi.ComponentType[donburi.Tag] = globalTag

var globalTag = plan.GlobalType

// Nearby sends an entity only to the players that are within radius of a position
// of two or three floats; it stays until they are a further margin away. A player
// is wherever its own entities with such a position are, not counting those that it spawned.
//
// All of a game's positions share one space, and one of two floats is compared with the first two of any
// other. The position may list its axes: where Y is up, "Pos.X,Pos.Z" measures along the ground.
//
// An entity with several of Nearby and [Group] is sent if any of them says so, and one with none is sent to everyone.
func Nearby(position string, radius, margin float64) ecs.Option {
	return newOption("Nearby", func(game *plan.Plan, p *plan.ComponentSpec) error {
		var axes []plan.Float
		var err error
		for path := range strings.SplitSeq(position, ",") {
			at, missing := p.FloatsAt(strings.TrimSpace(path))
			axes, err = append(axes, p.Floats[at.From:at.To]...), cmp.Or(err, missing)
		}
		switch n := len(axes); {
		case err == nil && n != 2 && n != 3:
			err = fmt.Errorf("%q has %d floats; a position has two or three", position, n)
		case !(margin >= 0):
			err = fmt.Errorf("its margin is %v; it must be 0 or more", margin)
		}
		game.HasInterestRules, p.Position, p.Radius, p.Margin = true, axes, radius, margin
		return cmp.Or(err, positive("radius", radius))
	})
}

// Group sends an entity only to the players that own an entity with the same value in an integer field, such as a team.
func Group(field string) ecs.Option {
	return newOption("Group", func(game *plan.Plan, p *plan.ComponentSpec) error {
		t, offset, err := locate(p.Type.Typ(), field)
		if err != nil {
			return err
		}
		if t.Kind() < reflect.Int || t.Kind() > reflect.Uint64 {
			return fmt.Errorf("%q is a %s; a group is named by an integer", field, t)
		}
		game.HasInterestRules, p.Group = true, func(value *schema.Value) uint64 {
			v := value.At(offset).Reflect(t)
			if v.CanInt() {
				return uint64(v.Int())
			}
			return v.Uint()
		}
		return nil
	})
}

// Parent links an entity to the one that a reference field names, while that lives.
// A parent and all below it enter and leave a player's view in the same snapshot: the topmost one decides for all.
// Under loss they may still arrive apart. It neither despawns a child nor moves it; [Attach] does the latter.
func Parent(field string) ecs.Option {
	return newOption("Parent", func(game *plan.Plan, p *plan.ComponentSpec) error { return setParent(game, p, field) })
}

func setParent(game *plan.Plan, p *plan.ComponentSpec, field string) error {
	t, offset, err := locate(p.Type.Typ(), field)
	switch {
	case err != nil:
		return err
	case t != reflect.TypeFor[donburi.Entity]():
		return fmt.Errorf("%q is a %s; it must be a donburi.Entity", field, t)
	case p.Parent != nil && p.ParentField != field:
		return fmt.Errorf("%q and %q both name a parent; a component can name only one", p.ParentField, field)
	}
	game.HasInterestRules, p.ParentField = true, field
	p.Parent = func(value *schema.Value) donburi.Entity { return *schema.As[donburi.Entity](value.At(offset)) }
	return nil
}

// Importance says how often an entity is sent, relative to others, while a player's budget
// does not reach for all. The default is 1. One at the edge of [Nearby] counts a quarter of one at the centre.
func Importance(weight float64) ecs.Option {
	return newOption("Importance", func(game *plan.Plan, p *plan.ComponentSpec) error {
		game.HasInterestRules, p.Importance = true, weight
		return positive("weight", weight)
	})
}

// Throttle sends a component's changes to observers at most so many times a second.
// Unless another option says how it is shown, it is shown as with [Smooth].
func Throttle(perSecond float64) ecs.Option {
	return newOption("Throttle", func(game *plan.Plan, p *plan.ComponentSpec) error {
		if p.Authority == plan.Simulated || p.Interactive {
			return fmt.Errorf("clients run %s forward from what they are sent, so that cannot be held back", p.Name)
		}
		if err := positive("rate", perSecond); err != nil || perSecond >= float64(game.SendRate) {
			return err
		}
		p.SendEvery = int64(min(float64(game.SendRate)/perSecond+0.999, 1<<20))
		if !p.ShowsNewest && len(p.Floats) > 0 {
			p.ShowsNewest, p.Fade = true, cmp.Or(p.Fade, time.Duration(float64(time.Second)/perSecond/2))
		}
		return nil
	})
}
