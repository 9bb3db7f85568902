package snapshot

import "math"

// This file chooses what to send when the budget is too small for all that has changed. Each entity adds
// its weight to its priority at every snapshot until it is sent, so none waits for ever.

const (
	priorityBuckets = 256 // eight to a doubling of priority
	removalWeight   = 4   // removals are cheap, and a stale entity is shown while they wait
)

// bucketOf returns a rough logarithm of a priority: its exponent and the top three bits of its mantissa.
func bucketOf(priority float32) int {
	return min(max(int(math.Float32bits(priority)>>20)-(127-8)*8, 0), priorityBuckets-1)
}

// selectByPriority leaves in the groups' toSend only the limit entities of highest priority. It uses a
// histogram instead of sorting.
func (s *Sender) selectByPriority(limit int) {
	var counts [priorityBuckets]int32
	for _, g := range s.groups {
		for i := range setBits(g.toSend) {
			weight := float32(1)
			if g.visible>>i&1 == 0 {
				weight = removalWeight
			} else if s.Weight != nil {
				weight = s.Weight(g.index(i))
			}
			if g.deferred>>i&1 == 0 {
				g.priority[i] = 0
			}
			g.priority[i] += weight
			counts[bucketOf(g.priority[i])]++
		}
		g.deferred = g.toSend
	}
	cutoff := priorityBuckets - 1
	for ; cutoff > 0 && limit > int(counts[cutoff]); cutoff-- {
		limit -= int(counts[cutoff])
	}
	for _, g := range s.groups {
		for i := range setBits(g.toSend) {
			if bucket := bucketOf(g.priority[i]); bucket == cutoff && limit > 0 {
				limit--
			} else if bucket <= cutoff {
				g.toSend &^= 1 << i
			}
		}
	}
}
