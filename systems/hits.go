package systems

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Hit is what a player says has landed on its screen.
type Hit[T any] struct {
	// Value is what the player has said of it, such as the damage and the place.
	Value T
	// From is the player who has claimed it.
	From ecs.PeerID
	// Target is the entity that it landed on.
	Target *donburi.Entry
}

type claim[T any] struct {
	From  ecs.PeerID // set by the server
	Value T
}

// HitType is a sort of hit that clients decide on, for games whose players trust each other.
// Declare its handlers with the rest of the game, before that first runs. A second one for a side is a mistake.
type HitType[T any] struct {
	message *ecs.MessageType[claim[T]]
	show    func(*ecs.Tick, Hit[T])
}

// Hits declares a sort of hit, named after T unless [ecs.Name] says otherwise. Each claim reaches the server once.
func Hits[T any](g *ecs.Game, opts ...ecs.MessageOption) *HitType[T] {
	opts = append([]ecs.MessageOption{ecs.Name("hit " + reflect.TypeFor[T]().Name())}, opts...)
	h := &HitType[T]{message: ecs.Message[claim[T]](g, ecs.Unordered, opts...)}
	plan.SetPrivate(h.message, func(t *ecs.Tick, got ecs.Received[claim[T]]) {
		if t.IsServer() {
			h.settle(t, got, nil)
		}
	})
	return h
}

// OnServer declares what the server does with a claim: it may check it, and carries it
// out. Onlookers hear of it if that returns true. Without it every claim is passed on.
func (h *HitType[T]) OnServer(judge func(*ecs.Tick, Hit[T]) (accepted bool)) {
	h.message.OnServer(func(t *ecs.Tick, got ecs.Received[claim[T]]) { h.settle(t, got, judge) })
}

func (h *HitType[T]) settle(t *ecs.Tick, got ecs.Received[claim[T]], judge func(*ecs.Tick, Hit[T]) bool) {
	if got.Entry == nil {
		return
	}
	// The address is made first, since the judge may despawn the target.
	hit, onlookers := Hit[T]{got.Value.Value, got.From, got.Entry}, ecs.ToEntity(got.Entry).But(got.From)
	if judge == nil || judge(t, hit) {
		// An onlooker with a full queue misses only a spark.
		_ = h.message.Send(t, onlookers, claim[T]{hit.From, hit.Value})
	}
}

// OnClient declares how a hit is shown: to its claimant at once, and once to
// each player who had the target in view by then, in step with how that is shown.
func (h *HitType[T]) OnClient(show func(*ecs.Tick, Hit[T])) {
	h.message.OnClient(func(t *ecs.Tick, got ecs.Received[claim[T]]) {
		if show != nil && !got.Early {
			show(t, Hit[T]{got.Value.Value, got.Value.From, got.Entry})
		}
	})
	h.show = show
}

// Claim tells the server of a hit. It belongs in a frame system, which sees what is on
// screen. A claim on a target that the server has despawned meanwhile is dropped unjudged.
func (h *HitType[T]) Claim(t *ecs.Tick, target *donburi.Entry, value T) error {
	if t.IsServer() || t.IsReplay() {
		return nil
	}
	err := h.message.Send(t, ecs.ToEntity(target), claim[T]{Value: value})
	if err == nil && h.show != nil {
		h.show(t, Hit[T]{value, t.Self(), target})
	}
	return err
}
