package replication_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// invariantChecker checks at each of a player's frames what must hold at every moment, for the entities that have a name.
type invariantChecker struct {
	*netsim.Player
	t *testing.T
	// owned reports whether an entity has ever been the player's.
	owned func(name int32) bool
	// mayPredict reports whether the player may have shown a value of its own, which the server can take back.
	mayPredict func(*donburi.Entry, donburi.IComponentType) bool

	announced map[donburi.Entity]bool
	histories map[int32]*shownHistory // by name
	frame     int
	shown     []*donburi.Entry // the entities with a name in the last frame
}

// shownHistory is what a player has been shown of an entity, through all its stays in the view.
type shownHistory struct {
	frame  int
	newest []int64 // parallel to modelled
}

func checkInvariants(t *testing.T, p *netsim.Player) *invariantChecker {
	w := &invariantChecker{
		Player: p, t: t, announced: map[donburi.Entity]bool{}, histories: map[int32]*shownHistory{},
		owned: func(int32) bool { return true }, mayPredict: func(*donburi.Entry, donburi.IComponentType) bool { return false },
	}
	p.OnSpawn(func(e *donburi.Entry) {
		require.False(t, w.announced[e.Entity()], "OnSpawn was called twice")
		w.announced[e.Entity()] = true
	})
	p.OnDespawn(func(gone replication.Departure) {
		e := gone.Entry
		require.True(t, w.announced[e.Entity()], "OnDespawn was called without OnSpawn")
		delete(w.announced, e.Entity())
	})
	p.Draw = w.checkFrame
	return w
}

// timedOut reports whether a player's handshake took longer than a server waits, as it may on the worst network.
func timedOut(p *netsim.Player) bool {
	return errors.Is(p.Err, replication.ErrNotAdmitted) && strings.Contains(p.Err.Error(), "in time")
}

func (w *invariantChecker) checkFrame() {
	if timedOut(w.Player) {
		return
	}
	if dropped := w.Stats().Dropped; dropped > 0 || w.Err != nil && !errors.Is(w.Err, replication.ErrInterrupted) {
		w.t.Fatalf("peer %d: error %v, %d datagrams dropped", w.ID(), w.Err, dropped)
	}
	for entity := range w.announced {
		if !w.World().Valid(entity) {
			w.t.Fatalf("peer %d: an entity has gone without OnDespawn", w.ID())
		}
	}
	w.frame++
	w.shown = w.shown[:0]
	for e := range ecs.All(w.World(), cName) {
		name := cName.Get(e).N
		if w.histories[name] == nil {
			w.histories[name] = &shownHistory{newest: make([]int64, len(modelled))}
		}
		history := w.histories[name]
		if history.frame == w.frame || !w.announced[e.Entity()] {
			w.t.Fatalf("peer %d: entity %d is there twice, or without OnSpawn", w.ID(), name)
		}
		history.frame = w.frame
		w.shown = append(w.shown, e)
		w.checkEntity(e, name, history)
	}
}

// shows reports whether the last frame had an entity.
func (w *invariantChecker) shows(name int32) bool {
	history := w.histories[name]
	return history != nil && history.frame == w.frame
}

func (w *invariantChecker) checkEntity(e *donburi.Entry, name int32, history *shownHistory) {
	for _, c := range e.Archetype().ComponentTypes() {
		i := slices.Index(modelled, c)
		if i < 0 {
			continue
		}
		age, whole := ageOf(e, c)
		if secret := c == cOwnerOnly || c == cHand && cHand.Get(e).Cards != 0; secret && !w.owned(name) {
			w.t.Fatalf("peer %d has the %s of entity %d, which it has never owned", w.ID(), modelNames[c], name)
		}
		if !whole || age < history.newest[i] && !w.mayPredict(e, c) {
			w.t.Fatalf("peer %d, entity %d of peer %d: %s is %v after write %d", w.ID(), name, ecs.Owner(e),
				modelNames[c], comparableValue(readValue(e, c)), history.newest[i])
		}
		history.newest[i] = age
	}
}

// ageOf returns a number that grows with each write to a component, and whether its value is all of one write.
func ageOf(e *donburi.Entry, c donburi.IComponentType) (age int64, whole bool) {
	var s stamped
	whole = true
	switch c {
	case cFlag:
	case cOwnerAim:
		s, age = cOwnerAim.Get(e).Stamped, int64(cOwnerAim.Get(e).ServerStamp)*1e6
	case cPulse:
		p := cPulse.Get(e)
		s, age, whole = p.Beats, int64(p.Stamped.Stamp)*1e6, p.Stamped == stampOf(p.Stamped.Stamp)
	case cHand:
		h := cHand.Get(e)
		s, whole = h.Stamped, (h.Cards == 0 || h.Cards == h.Stamped.Stamp+1) && (h.Bluff == 0 || h.Bluff == h.Stamped.Stamp+2)
	default:
		s = *donburi.Get[stamped](e, c) // each of the others starts with one
	}
	return age + int64(s.Stamp), whole && s == stampOf(s.Stamp)
}
