package record

import (
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/record/format"
)

// frameFilter takes out of a window's frames all that one player was not sent at the time.
type frameFilter struct {
	components []*recordedComponent // as in the header
}

func newFrameFilter(b *frameBuilder) *frameFilter {
	f := &frameFilter{components: make([]*recordedComponent, len(b.header.Components))}
	for _, c := range b.components {
		f.components[c.index] = c
	}
	return f
}

// framesFor returns a player's part of some frames, from when it last began to be sent state. Revealed entities count as seen.
func (ff *frameFilter) framesFor(player ecs.PeerID, frames []*windowFrame, revealed []ecs.NetID) (filtered []*format.Frame) {
	first := len(frames)
	for first > 0 && frames[first-1].wasSentTo(player) {
		first--
	}
	var before []*format.Entity
	for _, f := range frames[first:] {
		entities := ff.forOwner(player, f.seenBy(player, revealed))
		ff.renewReferrers(before, entities)
		frame := &format.Frame{Tick: f.Tick, Level: f.Level, Entities: entities}
		if len(filtered) > 0 { // the first frame's events came before it, and perhaps before the player
			frame.Events = f.eventsFor(player, before, entities)
		}
		filtered = append(filtered, frame)
		before = entities
	}
	return filtered
}

func (f *windowFrame) wasSentTo(player ecs.PeerID) bool {
	_, ok := f.views[player]
	return ok
}

// seenBy returns a new list of the entities that a player saw, and of those that are revealed.
func (f *windowFrame) seenBy(player ecs.PeerID, revealed []ecs.NetID) (seen []*format.Entity) {
	if f.whole {
		return slices.Clone(f.Entities)
	}
	ids := slices.Clone(revealed)
	for _, id := range f.views[player] {
		ids = append(ids, ecs.NetID(id))
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if e := findEntity(f.Entities, id); e != nil {
			seen = append(seen, e)
		}
	}
	return seen
}

// eventsFor returns the events that a player was sent, but for those whose target its clip has neither in the frame before nor in this one.
func (f *windowFrame) eventsFor(player ecs.PeerID, before, now []*format.Entity) (events []format.Event) {
	for i, e := range f.Events {
		_, sawTarget := slices.BinarySearch(f.recipients[i].viewers, player)
		showsTarget := findEntity(before, e.Target) != nil || findEntity(now, e.Target) != nil
		if (e.Target == 0 || sawTarget && showsTarget) && f.recipients[i].except != player {
			events = append(events, e)
		}
	}
	return events
}

// forOwner replaces the player's own entities in a list by copies that lack what only others are sent. It returns the list.
func (ff *frameFilter) forOwner(player ecs.PeerID, entities []*format.Entity) []*format.Entity {
	for i, e := range entities {
		if e.Owner != player {
			continue
		}
		own, values := *e, e.Values
		own.Components, own.Values = nil, nil
		for _, index := range e.Components {
			c := ff.components[index]
			if plan.Owner.Receives(c.Audience) {
				own.Components = append(own.Components, index)
				own.Values = appendForOwner(own.Values, c.fields, values)
			}
			values = values[len(c.fields):]
		}
		entities[i] = &own
	}
	return entities
}

// appendForOwner appends the values of some fields, with zero for each that its entity's owner is not sent.
func appendForOwner(to []format.Value, fields []fieldCodec, values []format.Value) []format.Value {
	for i := range fields {
		if plan.Owner.Receives(fields[i].source.Audience) {
			to = append(to, values[i])
		} else {
			to = append(to, fields[i].zero())
		}
	}
	return to
}

// renewReferrers replaces the entities that hold references by copies, if any entity has come into view.
// A playback applies a copy's values again, and so finds a target that it has lacked.
func (ff *frameFilter) renewReferrers(before, now []*format.Entity) {
	anyEntered := false
	for old := range pairByID(before, now) {
		anyEntered = anyEntered || old == nil
	}
	hasReferences := func(component int) bool { return ff.components[component].ToObservers.HasReferences() }
	for i := 0; i < len(now) && anyEntered; i++ {
		if slices.ContainsFunc(now[i].Components, hasReferences) {
			now[i] = new(*now[i])
		}
	}
}
