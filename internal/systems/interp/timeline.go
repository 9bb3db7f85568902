package interp

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// The sizes of a timeline's ring. Both are powers of two.
const (
	initialSamples = 8
	maxSamples     = 512
)

// Sample is an entity's row at one tick.
type Sample struct {
	Layout *plan.Layout
	Row    delta.Row
	Tick   float64
	// Teleported says that the entity did not travel here from the sample before.
	Teleported bool
}

// sample is a Sample as a timeline stores it.
type sample struct {
	Sample
	heldUntil float64 // the row is known to have held from Tick until then
	serial    uint32  // counts from 1, in order of arrival
	// changes has a bit for each lane, modulo 64, that differs from the sample before. It is allLanes if anything else differs.
	changes uint64
}

const allLanes = ^uint64(0)

func (s *sample) changesFrom(before *sample) (lanes uint64) {
	if s.Teleported || s.Layout != before.Layout || !slices.Equal(s.Row.Blobs, before.Row.Blobs) {
		return allLanes
	}
	for i, old := range before.Row.Lanes {
		lanes |= -uint64(old^s.Row.Lanes[i]) >> 63 << (i % 64) // 1 if they differ, without a branch
	}
	return lanes
}

// member returns a component's member, or nil if the sample does not hold the server's value of it.
func (s *sample) member(c *plan.Component) *plan.Member {
	if m := s.Layout.Find(c); m != nil && m.Usage == plan.Received {
		return m
	}
	return nil
}

// timeline holds the recent samples of one entity, in order of tick. The zero value is empty.
type timeline struct {
	ring          []sample
	first, count  int
	serial        uint32  // of the last sample to arrive
	relocated     bool    // samples have changed positions in the ring since the last frame
	newChanges    uint64  // the changes of the samples that have arrived since the last frame
	roleChangedAt float64 // the tick at which this client last became, or ceased to be, the entity's owner, or gave up predicting it
}

func (t *timeline) at(i int) *sample { return &t.ring[(t.first+i)&(len(t.ring)-1)] }
func (t *timeline) last() *sample    { return t.at(t.count - 1) }

// find returns the index of the newest sample that is not after tick, or else of the oldest.
func (t *timeline) find(tick float64) int {
	i := t.count - 1
	for i > 0 && t.at(i).Tick > tick {
		i--
	}
	return i
}

func (t *timeline) changesAfter(i int) (lanes uint64) {
	for i++; i < t.count; i++ {
		lanes |= t.at(i).changes
	}
	return lanes
}

// teleportedSince reports whether there is a teleport in the samples after the one with a serial, up to sample i.
func (t *timeline) teleportedSince(serial uint32, i int) bool {
	for ; i >= 0 && t.at(i).serial > serial; i-- {
		if t.at(i).Teleported {
			return true
		}
	}
	return false
}

// laneMask returns the bits of a sample's changes that can affect how a member is shown.
func laneMask(m *plan.Member) uint64 {
	if m == nil || len(m.Schema.Lanes()) == 0 || len(m.Schema.Lanes()) >= 64 || len(m.Motions) > 0 {
		return allLanes
	}
	return bits.RotateLeft64(1<<len(m.Schema.Lanes())-1, m.Lane)
}

// ShowsChange reports whether the sample at renderTick includes a change made at changeTick, or is the newest that there is.
func (t *timeline) ShowsChange(changeTick, renderTick float64) bool {
	i := t.find(renderTick)
	return i >= t.count-1 || t.at(i).Tick >= changeTick
}

// EndPrediction says that the newest sample has been shown ahead of its time, so no older one may be shown after it.
func (t *timeline) EndPrediction() {
	if t.count > 0 {
		t.roleChangedAt = t.last().Tick
	}
}

// outdated reports whether sample i, which has a member m, is not to be interpolated from. One from before a change of role
// would show what the client may no longer see, or take back what it has shown as the owner. One that
// the entity's former kind has throttled is older than its tick.
func (t *timeline) outdated(i int, m *plan.Member, spec *plan.ComponentSpec) bool {
	s := t.at(i)
	if m.SendEvery > 0 && m.ShowsNewest && !spec.ShowsNewest {
		return true
	}
	return (s.Tick < t.roleChangedAt || s.Layout.Role != t.last().Layout.Role) && spec.DependsOnRole()
}

// add stores a copy of a sample that is newer than all others. The last row is known to
// have held until unchangedAt, and ticks before keepFrom will not be asked for again.
func (t *timeline) add(s sample, unchangedAt, keepFrom float64) {
	s.changes = allLanes
	if t.count > 0 {
		last := t.last()
		s.changes = s.changesFrom(last)
		if s.changes == 0 {
			last.heldUntil = max(last.heldUntil, s.Tick)
			return
		}
		if last.Layout.Role != s.Layout.Role {
			t.roleChangedAt = s.Tick
		}
		last.heldUntil = min(max(last.heldUntil, unchangedAt), s.Tick)
	}
	// One more sample than keepFrom needs stays, to give a speed.
	for t.count > 2 && t.at(2).Tick <= keepFrom || t.count == maxSamples {
		t.first++
		t.count--
	}
	t.push(s)
}

// insertLate stores a copy of a sample that has arrived out of order, unless the render tick has entered the interval that it would split.
func (t *timeline) insertLate(s sample, renderTick float64) {
	i := t.find(s.Tick)
	before := t.at(i)
	if i == t.count-1 || t.count == maxSamples || s.Tick <= before.heldUntil || renderTick > before.heldUntil || t.at(i+1).Teleported {
		return
	}
	// A component that the sample before lacks is being shown from a later one already.
	if before.Layout != s.Layout || before.Tick < t.roleChangedAt {
		return
	}
	s.changes, t.at(i+1).changes = allLanes, allLanes
	t.push(s)
	for j := t.count - 1; j > i+1; j-- {
		*t.at(j), *t.at(j - 1) = *t.at(j - 1), *t.at(j)
	}
	t.relocated = true
}

// push appends a sample, copying its row into the storage of the one that it replaces in the ring.
func (t *timeline) push(s sample) {
	if t.count == len(t.ring) {
		t.grow(len(s.Row.Lanes))
	}
	t.count++
	t.serial++
	t.newChanges |= s.changes
	stored := t.last()
	row := delta.Row{Lanes: append(stored.Row.Lanes[:0], s.Row.Lanes...), Blobs: append(stored.Row.Blobs[:0], s.Row.Blobs...)}
	*stored = s
	stored.Row, stored.heldUntil, stored.serial = row, s.Tick, t.serial
}

// grow doubles the ring, and gives each new position room for a row of width lanes.
func (t *timeline) grow(width int) {
	ring := make([]sample, max(initialSamples, 2*t.count))
	lanes := make([]uint32, (len(ring)-t.count)*width)
	for i := range ring {
		if i < t.count {
			ring[i] = *t.at(i)
		} else {
			ring[i].Row.Lanes, lanes = slices.Clip(lanes[:width]), lanes[width:]
		}
	}
	t.ring, t.first, t.relocated = ring, 0, true
}
