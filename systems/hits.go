package systems

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Hit is a player's claim to have hit an entity on its screen.
type Hit[T any] struct {
	// Value is the details that the player gave, such as the damage and the place.
	Value T
	// From is the player who claimed the hit.
	From ecs.PeerID
	// Target is the entity that was hit.
	Target *donburi.Entry
}

// claim is the message that carries a hit, both to the server and on to the other clients.
type claim[T any] struct {
	From  ecs.PeerID // set by the server
	Value T
}

// HitType is a type of hit that clients decide on, for games whose players trust each other.
// Declare its handlers with the rest of the game, before the game starts. Declaring a second handler for a side is a mistake.
type HitType[T any] struct {
	message *ecs.MessageType[claim[T]]
	show    func(*ecs.Tick, Hit[T])
}

// Hits declares a type of hit, named after T unless [ecs.Name] says otherwise. Each claim reaches the server once.
func Hits[T any](g *ecs.Game, opts ...ecs.MessageOption) *HitType[T] {
	opts = append([]ecs.MessageOption{ecs.Name("hit " + reflect.TypeFor[T]().Name())}, opts...)
	h := &HitType[T]{message: ecs.Message[claim[T]](g, ecs.Unordered, opts...)}
	plan.SetPrivate(h.message, func(t *ecs.Tick, got ecs.Received[claim[T]]) {
		if t.IsServer() {
			h.handleClaim(t, got, nil)
		}
	})
	return h
}

// OnServer declares the server's handler, which may check a claim and applies its effect. If it returns true,
// the hit is passed on to the other players who see the target. Without a handler every claim is passed on.
func (h *HitType[T]) OnServer(judge func(*ecs.Tick, Hit[T]) (accepted bool)) {
	h.message.OnServer(func(t *ecs.Tick, got ecs.Received[claim[T]]) { h.handleClaim(t, got, judge) })
}

// handleClaim passes a claim on if judge accepts it or is nil.
func (h *HitType[T]) handleClaim(t *ecs.Tick, got ecs.Received[claim[T]], judge func(*ecs.Tick, Hit[T]) bool) {
	if got.Entry == nil {
		return
	}
	// The address is made first, since judge may despawn the target.
	others := ecs.ToEntity(got.Entry).But(got.From)
	hit := Hit[T]{got.Value.Value, got.From, got.Entry}
	if judge == nil || judge(t, hit) {
		// A player whose queue is full misses only a visual effect.
		_ = h.message.Send(t, others, claim[T]{hit.From, hit.Value})
	}
}

// OnClient declares how a hit is shown. The player who claims it is shown it at once. Each other player who had
// the target in view by then is shown it once, delayed to match the moment at which the target is shown.
func (h *HitType[T]) OnClient(show func(*ecs.Tick, Hit[T])) {
	h.message.OnClient(func(t *ecs.Tick, got ecs.Received[claim[T]]) {
		if show != nil && !got.Early {
			show(t, Hit[T]{got.Value.Value, got.Value.From, got.Entry})
		}
	})
	h.show = show
}

// Claim tells the server of a hit. Call it from a frame system, which sees what is on screen.
// If the server has despawned the target meanwhile, it drops the claim without calling its handler.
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
