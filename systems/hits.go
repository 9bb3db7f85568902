package systems

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

// Point is a place in two or three dimensions.
type Point interface {
	components.Vec2 | components.Vec3
}

// Hit is what a player says has landed on its screen.
type Hit[P Point, T any] struct {
	By     ecs.PeerID
	Target *donburi.Entry
	// Point is where it landed, for onlookers to draw.
	Point  P
	Detail T
}

type claim[P Point, T any] struct {
	By     ecs.PeerID // set by the server
	Point  P
	Detail T
}

// HitType is a sort of hit that clients decide on, for games whose players trust each other.
type HitType[P Point, T any] struct {
	message *ecs.MessageType[claim[P, T]]
	judge   func(*ecs.Tick, Hit[P, T]) bool
	show    func(*ecs.Tick, Hit[P, T])
}

// Hits declares a sort of hit, named after T. Each claim reaches the server once.
func Hits[P Point, T any](g *ecs.Game) *HitType[P, T] {
	h := &HitType[P, T]{message: ecs.Message[claim[P, T]](g, ecs.Unordered, ecs.Name("hit "+reflect.TypeFor[T]().Name()))}
	h.message.OnServer(func(t *ecs.Tick, got ecs.Received[claim[P, T]]) {
		if got.Entity == nil {
			return
		}
		// The address is made first, since the judge may despawn the target.
		hit, onlookers := Hit[P, T]{got.From, got.Entity, got.Value.Point, got.Value.Detail}, ecs.ToEntity(got.Entity).But(got.From)
		if h.judge == nil || h.judge(t, hit) {
			// An onlooker with a full queue misses only a spark.
			_ = h.message.Send(t, onlookers, claim[P, T]{hit.By, hit.Point, hit.Detail})
		}
	})
	h.message.OnClient(func(t *ecs.Tick, got ecs.Received[claim[P, T]]) {
		if h.show != nil && !got.Early {
			h.show(t, Hit[P, T]{got.Value.By, got.Entity, got.Value.Point, got.Value.Detail})
		}
	})
	return h
}

// OnServer declares what the server does with a claim: it may check it, and carries it
// out. Onlookers hear of it if that returns true. Without it every claim is passed on.
func (h *HitType[P, T]) OnServer(judge func(*ecs.Tick, Hit[P, T]) (accepted bool)) { h.judge = judge }

// OnClient declares how a hit is shown: to its claimant at once, and once to
// each player who had the target in view by then, in step with how that is shown.
func (h *HitType[P, T]) OnClient(show func(*ecs.Tick, Hit[P, T])) { h.show = show }

// Claim tells the server of a hit. It belongs in a frame system, which sees what is on
// screen. A claim on a target that the server has despawned meanwhile is dropped unjudged.
func (h *HitType[P, T]) Claim(t *ecs.Tick, target *donburi.Entry, point P, detail T) error {
	if t.IsServer() || t.IsReplay() {
		return nil
	}
	err := h.message.Send(t, ecs.ToEntity(target), claim[P, T]{Point: point, Detail: detail})
	if err == nil && h.show != nil {
		h.show(t, Hit[P, T]{t.Self(), target, point, detail})
	}
	return err
}
