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

// Attach makes an entity ride on a parent entity. It is an option of the seat, the component whose reference
// field names the parent, and it includes [Parent]. The pose is the component that follows the parent, such as a transform.
// While the parent exists and both entities have the pose, the rider's pose is place(the parent's pose, the seat).
// The pose's local fields are left alone.
//
// Every side derives the pose after each tick's systems, and overwrites whatever they wrote. A client derives it again
// in each frame, from what it shows of the parent. So the pose causes no corrections, and the rider is in its seat
// on every screen. A change of parent is smoothed, at rest with the pose's [Fade], unless it comes with a [Teleport].
//
// Place must be pure, since it is called at any time, from the Update of each of the game's worlds.
// A parent may itself ride on another, but entities whose parents form a cycle are not attached.
// A seat may attach several components, each with its own Attach.
func Attach[Pose, Seat any](field string, pose *donburi.ComponentType[Pose], place func(parent Pose, seat Seat) Pose) ecs.Option {
	return newOption("Attach", func(game *plan.Plan, spec *plan.ComponentSpec) error {
		if pose == nil {
			return errors.New("its pose is nil; declare that component before the seat")
		}
		poseComponent := game.Lookup(pose).Component
		if poseComponent == nil {
			return fmt.Errorf("%s is not a component of this game; register it", pose.Name())
		}
		err := cmp.Or(checkFunction[Seat](place, spec.Type.Typ()), setParent(spec, field), checkSeat(spec, field), checkPose(game, spec, poseComponent))
		if err != nil {
			return err
		}
		// A kind's own Attach replaces the component's.
		spec.Attachments = slices.DeleteFunc(spec.Attachments, func(a plan.Attachment) bool { return a.Pose == poseComponent })
		spec.Attachments = append(spec.Attachments, plan.Attachment{Pose: poseComponent, Place: func(inst *plan.Instance, out, parent, seat *schema.Value) {
			defer inst.HoldPanic()
			*schema.As[Pose](out) = *schema.As[Pose](parent) // stays if place panics
			*schema.As[Pose](out) = place(*schema.As[Pose](parent), *schema.As[Seat](seat))
		}})
		if at, found := slices.BinarySearchFunc(poseComponent.Seats, spec.Index, func(c *plan.Component, i int) int { return c.Index - i }); !found {
			poseComponent.Seats = slices.Insert(poseComponent.Seats, at, spec.Component)
		}
		return nil
	})
}

func checkSeat(seat *plan.ComponentSpec, field string) error {
	switch {
	case seat.Resource:
		return errors.New("a resource cannot ride; put it on a component")
	case !seat.Travels(field):
		return fmt.Errorf("%q does not travel, so clients cannot follow it; drop its \"-\" tag", field)
	case seat.Audience != schema.Everyone:
		return fmt.Errorf("every client needs %s to place its entity; drop OwnerOnly or OthersOnly", seat.Name)
	}
	return checkSentToEveryone(seat)
}

func checkPose(game *plan.Plan, seat *plan.ComponentSpec, pose *plan.Component) error {
	for _, kind := range game.Kinds {
		spec := kind.Specs[pose.Index]
		switch {
		case pose == seat.Component:
			return fmt.Errorf("%s cannot be both seat and pose; move the reference to a component of its own", spec.Name)
		case spec.Resource || spec.Authority == plan.Input:
			return fmt.Errorf("%s is an input or a resource; a pose must be a component", spec.Name)
		}
		for _, f := range spec.Lossless.Fields() {
			if k := f.Type.Kind(); k == reflect.Map || k == reflect.Slice || k == reflect.Pointer || k == reflect.Interface {
				return fmt.Errorf("%s is a %s, which a rider would share with its parent; move it to another component", f.Name, k)
			}
		}
		if err := checkSentToEveryone(spec); err != nil {
			return err
		}
	}
	return nil
}

// checkSentToEveryone rejects a seat or pose with a field for only the owner or only the others. Sides would derive
// different poses from it, and a rider's owner could learn what only the parent's owner may know.
func checkSentToEveryone(spec *plan.ComponentSpec) error {
	for _, f := range spec.Lossless.Fields() {
		if f.Audience != schema.Everyone {
			return fmt.Errorf("%s is not sent to everyone, as all of a seat and a pose must be; move it to another component", f.Name)
		}
	}
	return nil
}
