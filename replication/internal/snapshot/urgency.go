package snapshot

import "math"

// When the budget does not reach for every entity that has changed, each gains its
// weight in urgency at every snapshot until it is sent. So none waits for ever.

const (
	ranks         = 256 // eight to a doubling of urgency
	removalWeight = 4   // they are cheap, and leave a ghost while they wait
)

func rankOf(urgency float32) int {
	return min(max(int(math.Float32bits(urgency)>>20)-(127-8)*8, 0), ranks-1)
}

// ration leaves in the views' needs only so many of the most urgent entities.
func (s *Sender) ration(room int) {
	var counts [ranks]int32
	for _, v := range s.groups {
		for i := range ones(v.need) {
			weight := float32(1)
			if v.visible>>i&1 == 0 {
				weight = removalWeight
			} else if s.Weight != nil {
				weight = s.Weight(v.index(i))
			}
			if v.waiting>>i&1 == 0 {
				v.urgency[i] = 0
			}
			v.urgency[i] += weight
			counts[rankOf(v.urgency[i])]++
		}
		v.waiting = v.need
	}
	least := ranks - 1
	for ; least > 0 && room > int(counts[least]); least-- {
		room -= int(counts[least])
	}
	for _, v := range s.groups {
		for i := range ones(v.need) {
			if rank := rankOf(v.urgency[i]); rank == least && room > 0 {
				room--
			} else if rank <= least {
				v.need &^= 1 << i
			}
		}
	}
}

// calm notes that some entities have been sent.
func (v *group) calm(members uint64) { v.waiting &^= members }
