package systems

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Attach makes an entity ride on another. It is an option of the component, a seat, whose reference
// field names the parent, and it includes [Parent]. While that lives and both have the pose component,
// the entity's pose is what place makes of the parent's and the seat. Its local fields are left alone.
//
// Every side derives the pose after each tick's systems, over whatever they wrote, and a client again in each frame
// from what it shows of the parent. So the pose causes no corrections, and is in its seat on every screen.
// A change of parent is shown with the pose's [Fade], unless it comes with a [Teleport].
//
// Place must be pure: it is called at any time, from the Update of each of the game's worlds. A parent may
// ride in turn; a circle attaches nothing. A seat may attach several components, each with its own Attach.
func Attach[Pose, Seat any](field string, pose *donburi.ComponentType[Pose], place func(parent Pose, seat Seat) Pose) ecs.Option {
	return newOption("Attach", func(game *plan.Plan, p *plan.ComponentSpec) error {
		if pose == nil {
			return errors.New("its pose is nil; declare that component before the seat")
		}
		follower := game.Lookup(pose).Component
		if follower == nil {
			return fmt.Errorf("%s is not a component of this game; register it", pose.Name())
		}
		if err := cmp.Or(takes[Seat](place, p.Type.Typ()), setParent(game, p, field), checkSeat(p, field), checkPose(game, p, follower)); err != nil {
			return err
		}
		// A kind's own Attach replaces the component's.
		p.Attachments = slices.DeleteFunc(p.Attachments, func(a plan.Attachment) bool { return a.Pose == follower })
		p.Attachments = append(p.Attachments, plan.Attachment{Pose: follower, Place: func(out, parent, seat *schema.Value) {
			*schema.As[Pose](out) = place(*schema.As[Pose](parent), *schema.As[Seat](seat))
		}})
		if at, found := slices.BinarySearchFunc(follower.Seats, p.Index, func(c *plan.Component, i int) int { return c.Index - i }); !found {
			follower.Seats = slices.Insert(follower.Seats, at, p.Component)
		}
		return nil
	})
}

func checkSeat(seat *plan.ComponentSpec, field string) error {
	switch {
	case seat.Resource:
		return errors.New("a resource cannot ride; put it on a component")
	case !travels(seat, field):
		return fmt.Errorf("%q does not travel, so clients cannot follow it; drop its \"-\" tag", field)
	case seat.Audience != schema.Everyone:
		return fmt.Errorf("every client needs %s to place its entity; drop OwnerOnly or OthersOnly", seat.Name)
	}
	return checkPublic(seat)
}

func checkPose(game *plan.Plan, seat *plan.ComponentSpec, pose *plan.Component) error {
	for _, kind := range game.Kinds {
		p := kind.Specs[pose.Index]
		switch {
		case pose == seat.Component:
			return fmt.Errorf("%s cannot be both seat and pose; move the reference to a component of its own", p.Name)
		case p.Resource || p.Authority == plan.Input:
			return fmt.Errorf("%s is an input or a resource; a pose must be a component", p.Name)
		}
		for _, f := range p.Lossless.Fields() {
			if k := f.Type.Kind(); k == reflect.Map || k == reflect.Slice || k == reflect.Pointer || k == reflect.Interface {
				return fmt.Errorf("%s is a %s, which a rider would share with its parent; move it to another component", f.Name, k)
			}
		}
		if err := checkPublic(p); err != nil {
			return err
		}
	}
	return nil
}

// checkPublic keeps every side's result the same, and a parent's secret from its rider's owner.
func checkPublic(p *plan.ComponentSpec) error {
	for _, f := range p.Lossless.Fields() {
		if f.Audience != schema.Everyone {
			return fmt.Errorf("%s is not sent to everyone, as all of a seat and a pose must be; move it to another component", f.Name)
		}
	}
	return nil
}
