package snapshot

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file chooses what to send when the budget is too small for all that has changed. Each entity adds
// its weight to its priority at every snapshot until it is sent, so none waits for ever.

const (
	priorityBuckets = 256            // eight to a doubling of priority
	droppedBits     = 20             // of a priority's 23 bits of mantissa, which its bucket ignores
	lowestBucket    = (127 - 8) << 3 // bucket 0 is a priority of 2⁻⁸, and 127 is the exponent's bias
	// urgentWeight is for a removal, and multiplies the weight of an entity that the client may not have yet.
	// While they wait, the client is wrong about what exists.
	urgentWeight = 4
	// newcomerCost is about how many ordinary records take as much room as one without a baseline.
	newcomerCost = 3
)

// sendByPriority sends about limit records. Entities that have entered the view go first, but take at most half.
// If they waited their turn, one that lives for a short time would never be sent.
func (s *Sender) sendByPriority(limit int) {
	s.raisePriorities()
	s.sendHighest(max(1, limit/2/newcomerCost), true)
	if left := int(float32(s.link.BudgetBits()) / s.avgRecordBits); left > 0 || s.recordsWritten == 0 {
		s.sendHighest(max(1, left), false)
	}
}

func (s *Sender) raisePriorities() {
	var totalWeight, count float32
	for _, p := range s.pages {
		for w := range p.words {
			word := &p.words[w]
			for i := range history.SetBits(word.toSend) {
				slot, weight := w*blockSize+i, float32(1)
				if word.visible>>i&1 != 0 && s.Weight != nil {
					weight = s.Weight(p.index(slot))
				}
				totalWeight += weight
				count++
				kept := p.slots[slot].priority
				if word.deferred>>i&1 == 0 {
					kept = s.surplus(kept, weight)
				}
				if word.acked>>i&1 == 0 {
					weight *= urgentWeight
				}
				p.slots[slot].priority = kept + weight
			}
			word.deferred = word.toSend
		}
	}
	s.meanWeight = totalWeight / max(count, 1)
}

// surplus returns how much of its priority an entity keeps once it has been sent.
//
// An important one keeps what it had beyond the cutoff. Otherwise a weight just below the cutoff would be sent only half
// as often as one just above it. Ordinary ones keep nothing, so those that were sent together stay together, and share a baseline.
func (s *Sender) surplus(priority, weight float32) float32 {
	if weight < 2*s.meanWeight {
		return 0
	}
	return min(max(priority-s.cutoffPriority, 0), weight)
}

// bucket returns a rough logarithm of a slot's priority: its exponent and the top three bits of its mantissa.
func (p *page) bucket(slot int) int {
	logarithm := int(math.Float32bits(p.slots[slot].priority) >> droppedBits)
	return min(max(logarithm-lowestBucket, 0), priorityBuckets-1)
}

// leastPriority returns the lowest priority that falls into a bucket.
func leastPriority(bucket int) float32 {
	return math.Float32frombits(uint32(bucket+lowestBucket) << droppedBits)
}

func (word *pageWord) candidates(newcomersOnly bool) uint64 {
	if newcomersOnly {
		return word.toSend & word.unsent
	}
	return word.toSend
}

// sendHighest sends the limit entities of highest priority, and takes them out of toSend. It uses a histogram instead of sorting.
func (s *Sender) sendHighest(limit int, newcomersOnly bool) {
	var counts [priorityBuckets]int32
	for _, p := range s.pages {
		for w := range p.words {
			for i := range history.SetBits(p.words[w].candidates(newcomersOnly)) {
				counts[p.bucket(w*blockSize+i)]++
			}
		}
	}
	cutoff := priorityBuckets - 1
	for ; cutoff > 0 && limit > int(counts[cutoff]); cutoff-- {
		limit -= int(counts[cutoff])
	}
	if !newcomersOnly {
		s.cutoffPriority = leastPriority(cutoff)
	}
	for _, p := range s.pages {
		want := s.encoder.want[:len(p.words)]
		for w := range want {
			want[w] = p.words[w].candidates(newcomersOnly)
			for i := range history.SetBits(want[w]) {
				if bucket := p.bucket(w*blockSize + i); bucket == cutoff && limit > 0 {
					limit--
				} else if bucket <= cutoff {
					want[w] &^= 1 << i
				}
			}
			p.words[w].toSend &^= want[w]
		}
		s.sendRemovals(p, wholePage(p.number), want)
		s.sendRecords(p, wholePage(p.number), plan.Observer, want, false)
	}
}
