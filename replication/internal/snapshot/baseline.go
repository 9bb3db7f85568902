package snapshot

import "math/bits"

// This file chooses baselines from the rows that a client holds.

// maxPairExtraAge is how much older than the newest acknowledged row a pair may be and still be the better baseline.
const maxPairExtraAge = 3

// usable sets out to the visible slots of a section whose rows at a baseline the client holds.
func (p *page) usable(out []uint64, first int, ref baselineRef, now int64) {
	newer, older := ref.snapshots(now)
	words, a, b := p.words[first:][:len(out)], p.at(newer)[first:][:len(out)], p.at(older)[first:][:len(out)]
	for w := range out {
		out[w] = words[w].visible & a[w].held & b[w].held
	}
	for snapshot := older + 1; snapshot <= p.lastRestart; snapshot++ {
		for w, log := range p.at(snapshot)[first:][:len(out)] {
			out[w] &^= log.restarted
		}
	}
}

// chooseBaseline returns the best baseline for some of the wanted slots of a section, and sets usable to all that
// could use it. The client holds none of them at an age below minAge. The result's age is 0 if it holds none at all.
func (s *Sender) chooseBaseline(p *page, first int, want, usable []uint64, minAge int64) (ref baselineRef, nextMinAge int64) {
	now, words, acked := s.store.now, p.words[first:][:len(want)], s.encoder.acked[:len(want)]
	count := 0
	for w := range want {
		acked[w] = want[w] & words[w].acked
		count += bits.OnesCount64(acked[w])
	}
	for age := minAge; age <= s.maxAge && count > 0; age++ {
		found := uint64(0)
		for w, log := range p.at(now - age)[first:][:len(acked)] {
			found |= acked[w] & log.held
		}
		if found == 0 {
			continue
		}
		if pair, ok := s.choosePair(p, first, acked, usable, age, count); ok {
			return pair, age
		}
		ref = baselineRef{age: uint16(age)}
		p.usable(usable, first, ref, now)
		if countCommon(acked, usable) > 0 {
			return ref, age
		}
	}
	return baselineRef{}, s.maxAge + 1
}

// choosePair returns the newest pair from an age on that most of so many slots can use, or else that any can.
// To serve the few first would cost another segment, and keep the client from sharing one.
func (s *Sender) choosePair(p *page, first int, slots, usable []uint64, age int64, count int) (pair baselineRef, ok bool) {
	for end := min(age+maxPairExtraAge, s.maxAge-pairSpan); age <= end; age++ {
		ref := baselineRef{age: uint16(age), paired: true}
		p.usable(usable, first, ref, s.store.now)
		users := countCommon(slots, usable)
		if 2*users > count {
			return ref, true
		}
		if users > 0 && !ok {
			pair, ok = ref, true
		}
	}
	if ok {
		p.usable(usable, first, pair, s.store.now)
	}
	return pair, ok
}
