package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file encodes records before any client asks for them. The rows of a sparse group are scattered in
// memory, and fetching them costs several times what encoding them does. So for a record key that is in
// demand, the whole world is encoded at once, in memory order.

// scatteredCost is how many records encoded in order cost as much as one that is scattered.
const scatteredCost = 4

// demand is how many records of one key the sparse groups have asked for in a snapshot.
type demand struct {
	recordKey
	records int
}

// preEncode encodes the keys that were in demand in the last snapshot, and starts every encoder with the result.
func (s *Store) preEncode() {
	s.demands = s.demands[:0]
	for _, enc := range s.encoders {
		for _, d := range enc.keys {
			if i := slices.IndexFunc(s.demands, func(o demand) bool { return o.recordKey == d.recordKey }); i >= 0 {
				s.demands[i].records += d.records
			} else {
				s.demands = append(s.demands, d)
			}
		}
	}
	s.demands = slices.DeleteFunc(s.demands, func(d demand) bool {
		return d.records == 0 || d.role != plan.Observer || d.baseline.age == 0 || d.records*scatteredCost < s.countChangedSince(d.baseline)
	})
	s.preEncoder.reset(nil)
	for i := 0; i < len(s.blocks) && len(s.demands) > 0; i++ {
		g := &s.preEncodeGroup
		g.block = s.blocks[i]
		for _, d := range s.demands {
			if changed := s.preEncodable(g.block, d.baseline); changed != 0 {
				set := s.preEncoder.writable(s.preEncoder.lookup(d.recordKey, len(s.blocks), 0), i)
				s.preEncoder.encodeMissing(set, g, d.recordKey, changed)
			}
		}
	}
	for _, enc := range s.encoders {
		enc.reset(s.preEncoder)
	}
}

// changedSince returns the entities of a block that have changed since a baseline.
func (s *Store) changedSince(b *block, ref baselineRef) (changed uint64) {
	for n := s.now - int64(ref.age) + 1; n <= s.now; n++ {
		changed |= b.changed[plan.Observer][ringIndex(n)]
	}
	return changed & b.live
}

func (s *Store) countChangedSince(ref baselineRef) (n int) {
	for _, b := range s.blocks {
		n += bits.OnesCount64(s.changedSince(b, ref))
	}
	return n
}

// preEncodable returns the entities that have changed since a baseline, have its rows, and can go in a run.
func (s *Store) preEncodable(b *block, ref baselineRef) uint64 {
	changed, oldest := s.changedSince(b, ref)&b.allowsRuns, s.now-int64(ref.age)-int64(ref.span())
	if b.lastTrackStart <= oldest {
		return changed
	}
	for i := range setBits(changed) {
		if b.tracks[plan.Observer][i].AtPadded(oldest) == nil {
			changed &^= 1 << i
		}
	}
	return changed
}
