package snapshot

import "github.com/oyako-net/oyako/internal/ecs/plan"

// This file works out, on the server, which entities a client will expect records for. See members.go.

// prediction returns what the client can work out of a segment's members, or nil if it cannot, or need not.
func (s *Sender) prediction(p *page, sec section, key recordKey, usable, members []uint64) *memberPrediction {
	if !mayPredict(sec, key.baseline) || key.role != plan.Observer || isEmpty(members) || isNearlyRange(members) {
		return nil
	}
	predicted := &s.encoder.prediction
	*predicted = memberPrediction{}
	newer, _ := key.baseline.snapshots(s.store.now)
	for w := range usable {
		word := &p.words[sec.first+w]
		sure := usable[w] &^ word.owned
		predicted.unsure[w] = word.mayHave &^ sure
		if sure != 0 {
			predicted.moving[w] = s.encoder.moving(p.number*pageWords+sec.first+w, newer) & sure
		}
	}
	return predicted
}

// blockMotion remembers which entities of a block were in motion at recent snapshots, as a ring.
// A bit is stale once its entity has restarted, but no client can then use that baseline.
type blockMotion [16]struct {
	snapshot int64
	moving   uint64
}

// moving returns the entities of a block that were in motion between the rows of a pair, which ends at a snapshot.
func (e *Encoder) moving(block int, newer int64) uint64 {
	if missing := block + 1 - len(e.motion); missing > 0 {
		e.motion = append(e.motion, make([]*blockMotion, missing)...)
	}
	if e.motion[block] == nil {
		e.motion[block] = new(blockMotion)
	}
	known := &e.motion[block][newer%int64(len(blockMotion{}))]
	if known.snapshot == newer {
		return known.moving
	}
	known.snapshot, known.moving = newer, 0
	h, formats, older := e.store.histories[plan.Observer], e.store.pages[block/pageWords].formats, newer-pairSpan
	for i := range formats {
		members := formats[i].slots[block%pageWords]
		known.moving |= formats[i].format.moving(h, block, members&^h.StartedAfter(block, members, older), older, newer, &e.run.Run)
	}
	return known.moving
}
