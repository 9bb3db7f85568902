package interp

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	firstSamples = 8
	maxSamples   = 512
)

// Sample is an entity's row at one tick.
type Sample struct {
	Layout *plan.Layout
	Row    delta.Row
	Tick   float64
	// Teleported says that the entity did not travel here from the sample before.
	Teleported bool
}

// sample is one that a timeline holds.
type sample struct {
	Sample
	until  float64 // the row is known to hold from Tick until then
	serial uint32
	// differs has a bit for each lane, modulo 64, that is not as in the sample before; or all of them, if anything else is not.
	differs uint64
}

const everything = ^uint64(0)

func (s *sample) differences(before *sample) (lanes uint64) {
	if s.Teleported || s.Layout != before.Layout || !slices.Equal(s.Row.Blobs, before.Row.Blobs) {
		return everything
	}
	for i, old := range before.Row.Lanes {
		lanes |= -uint64(old^s.Row.Lanes[i]) >> 63 << (i % 64)
	}
	return lanes
}

// timeline is the recent samples of one entity. The zero value is empty.
type timeline struct {
	ring         []sample
	first, count int
	serial       uint32
	moved        bool    // the samples have changed places in the ring
	news         uint64  // what has differed since the last frame
	turnedAt     float64 // the tick at which this client last gained or lost the entity
}

func (t *timeline) at(i int) *sample { return &t.ring[(t.first+i)&(len(t.ring)-1)] }
func (t *timeline) last() *sample    { return t.at(t.count - 1) }

// find returns the newest sample that is not after tick, or else the oldest.
func (t *timeline) find(tick float64) int {
	i := t.count - 1
	for i > 0 && t.at(i).Tick > tick {
		i--
	}
	return i
}

func (t *timeline) differencesAfter(i int) (lanes uint64) {
	for i++; i < t.count; i++ {
		lanes |= t.at(i).differs
	}
	return lanes
}

// lanesOf returns a part's bits among the differences of samples like the newest.
func (t *timeline) lanesOf(p *plan.ComponentSpec) uint64 {
	if t.count == 0 {
		return everything
	}
	return lanesOf(shown(t.last(), p.Component))
}

func lanesOf(m *plan.Member) uint64 {
	if m == nil || len(m.Schema.Lanes()) == 0 || len(m.Schema.Lanes()) >= 64 || len(m.Motions) > 0 {
		return everything
	}
	return bits.RotateLeft64(1<<len(m.Schema.Lanes())-1, m.Lane)
}

// Shows reports whether what it shows at a time includes a change at a tick, as far as it has heard of one.
func (t *timeline) Shows(tick, at float64) bool {
	i := t.find(at)
	return i >= t.count-1 || t.at(i).Tick >= tick
}

// outdated reports whether sample i is from before a change of role that matters to a part. It
// would show what the client may no longer see, or take back what it has shown as the owner.
func (t *timeline) outdated(i int, p *plan.ComponentSpec) bool {
	s := t.at(i)
	return (s.Tick < t.turnedAt || s.Layout.Role != t.last().Layout.Role) && p.DependsOnRole()
}

// add stores a copy of a sample that is newer than all others. The last row is
// known to have held until rested, and times before horizon are no longer asked for.
func (t *timeline) add(s sample, rested, horizon float64) {
	if s.differs = everything; t.count > 0 {
		last := t.last()
		if s.differs = s.differences(last); s.differs == 0 {
			last.until = max(last.until, s.Tick)
			return
		}
		if last.Layout.Role != s.Layout.Role {
			t.turnedAt = s.Tick
		}
		last.until = min(max(last.until, rested), s.Tick)
	}
	// One more than the horizon needs stays, to give a speed.
	for t.count > 2 && t.at(2).Tick <= horizon || t.count == maxSamples {
		t.first++
		t.count--
	}
	t.push(s)
}

// insert stores a sample that has come late, unless what it would change has been shown.
func (t *timeline) insert(s sample, shown float64) {
	i := t.find(s.Tick)
	if before := t.at(i); i == t.count-1 || t.count == maxSamples || s.Tick <= before.until || shown > before.until || t.at(i+1).Teleported {
		return
	}
	// A component that the sample before lacks is being shown from a later one already.
	if before := t.at(i); before.Layout != s.Layout || before.Tick < t.turnedAt {
		return
	}
	s.differs, t.at(i+1).differs = everything, everything
	t.push(s)
	for j := t.count - 1; j > i+1; j-- {
		*t.at(j), *t.at(j - 1) = *t.at(j - 1), *t.at(j)
	}
	t.moved = true
}

func (t *timeline) push(s sample) {
	if t.count == len(t.ring) {
		t.grow(len(s.Row.Lanes))
	}
	t.count++
	t.serial++
	t.news |= s.differs
	slot := t.last()
	row := delta.Row{Lanes: append(slot.Row.Lanes[:0], s.Row.Lanes...), Blobs: append(slot.Row.Blobs[:0], s.Row.Blobs...)}
	*slot = s
	slot.Row, slot.until, slot.serial = row, s.Tick, t.serial
}

func (t *timeline) grow(width int) {
	ring := make([]sample, max(firstSamples, 2*t.count))
	lanes := make([]uint32, (len(ring)-t.count)*width)
	for i := range ring {
		if i < t.count {
			ring[i] = *t.at(i)
		} else {
			ring[i].Row.Lanes, lanes = slices.Clip(lanes[:width]), lanes[width:]
		}
	}
	t.ring, t.first, t.moved = ring, 0, true
}
