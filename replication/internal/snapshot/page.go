package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file tracks, for one client and page, which rows the client holds.

// page is the server's record of what one client sees and holds in a page.
type page struct {
	number      int
	words       []pageWord  // as many as have been needed
	log         []wordLog   // by snapshot, as a ring, and then by word, up to the capacity of words
	ringMask    int         // the ring's size, less one
	lastRestart int64       // no later snapshot's log has any restarted
	indices     []uint32    // of the entity in each slot of a roster; nil for a direct page
	formats     formatSets  // of the visible slots, in this client's role
	slots       []slotState // by slot
	usedAt      int64       // the last snapshot at which the client saw or may have had any of it
}

// pageWord is the state of 64 slots. Every mask has a bit for each.
type pageWord struct {
	visible        uint64
	nextVisible    uint64 // what advance will make visible
	owned          uint64 // of visible: seen in the owner's role
	predicted      uint64 // of owned: sent even when unchanged, so that the client can check its prediction
	byAll          uint64 // observed, with a PredictedByAll component; a bit stays until the slot has another entity
	mayHave        uint64 // the client may have them, so it must be sent their removal
	acked          uint64 // it has acknowledged a record since they last restarted
	toSend         uint64 // to be sent in this snapshot, as an observer's
	pendingRestart uint64 // they restart at the next snapshot

	unsent          uint64 // they have entered the view, and have not been sent since
	deferred        uint64 // the budget has left them out since they were last sent
	leftView        uint64 // of those not visible: they were still alive when they last ceased to be
	removalDelayed  uint64 // their removal waits for messages to them
	oversize        uint64 // they have an entry in reliableSender.oversize
	hadOversizeTurn uint64 // they have sent an oversize record in this round, which ends when none has had to wait
}

// wordLog is what is known of 64 slots as of one snapshot.
type wordLog struct {
	// held says whose row the client is known to have. An entity that has not changed keeps its bit
	// without being sent again. A bit means nothing if its slot has restarted since.
	held uint64
	// restarted says which have come into view, left it, or got a new header. Their earlier rows are no baselines.
	restarted uint64
	changed   uint64 // restarted, or with another row than in the snapshot before
}

// slotState is the part of a slot's state that few snapshots need.
type slotState struct {
	restartedAt int64   // for acks that are older than the log
	priority    float32 // accumulated while deferred; otherwise as it was when last sent
}

func (p *page) isRoster() bool { return p.number < 0 }

// at returns a snapshot's log, by word.
func (p *page) at(snapshot int64) []wordLog {
	return p.log[int(snapshot)&p.ringMask*cap(p.words):][:len(p.words)]
}

// minRosterWords is the room that a roster starts with, so that a view of a usual size never outgrows it.
const minRosterWords = 4

// grow gives the page more words. A roster uses no more than it needs, and a direct page a power of two.
func (p *page) grow(words, ringSize int, now int64) {
	room := 1 << bits.Len(uint(words-1))
	if p.isRoster() {
		room = max(room, minRosterWords)
	} else {
		words = room
	}
	if room > cap(p.words) {
		p.reallocate(room, ringSize, now)
	}
	p.words, p.slots = p.words[:words], p.slots[:words*blockSize]
	if p.isRoster() {
		p.indices = p.indices[:words*blockSize]
	}
}

// reallocate gives the page room for so many words, and a log for so many snapshots, of which the newest is now.
func (p *page) reallocate(room, ringSize int, now int64) {
	old := *p
	p.words = append(make([]pageWord, 0, room), p.words...)
	p.slots = append(make([]slotState, 0, room*blockSize), p.slots...)
	if p.isRoster() {
		p.indices = append(make([]uint32, 0, room*blockSize), p.indices...)
	}
	p.log, p.ringMask = make([]wordLog, ringSize*room), ringSize-1
	for snapshot := now - int64(old.ringMask); snapshot <= now; snapshot++ {
		copy(p.at(snapshot), old.at(snapshot))
	}
}

// index returns the index of the entity in a slot.
func (p *page) index(slot int) uint32 {
	if p.isRoster() {
		return p.indices[slot]
	}
	return uint32(makeSlotID(p.number, slot))
}

// word returns the word that a slot is in, and its bit there.
func (p *page) word(slot int) (word *pageWord, bit uint64) {
	return &p.words[slot/blockSize], 1 << (slot % blockSize)
}

func (p *page) role(slot int) plan.Role {
	return plan.Role(p.words[slot/blockSize].owned >> (slot % blockSize) & 1)
}

// gather turns masks of entities, by block, into a mask of one word's slots. It may leave out those that are not among some.
func (p *page) gather(byBlock []uint64, w int, some uint64) (slots uint64) {
	if !p.isRoster() {
		if number := p.number*pageWords + w; number < len(byBlock) {
			return byBlock[number]
		}
		return 0
	}
	indices := (*[blockSize]uint32)(p.indices[w*blockSize:])
	if bits.OnesCount64(some) < blockSize/4 {
		for i := range history.SetBits(some) {
			slots |= byBlock[indices[i]/blockSize] >> (indices[i] % blockSize) & 1 << i
		}
		return slots
	}
	for i := bits.Len64(some) - 1; i >= 0; i-- {
		index := indices[i%blockSize]
		slots += slots + byBlock[index/blockSize]>>(index%blockSize)&1
	}
	return slots
}

// sentFirst returns the slots that go ahead of the sections, so that a shared segment would repeat them.
func (word *pageWord) sentFirst() uint64 { return word.owned | word.byAll&word.visible }

// isSteady reports whether the client observes the same entities in a word as in the last snapshot, and owns none.
func (word *pageWord) isSteady() bool {
	return (word.nextVisible^word.visible)|word.pendingRestart|word.owned == 0
}

// advancePage moves a page on to the store's newest snapshot.
func (s *Sender) advancePage(p *page) {
	store := s.store
	last := store.previous
	for skipped := min(store.now-last-1, int64(p.ringMask)+1); skipped > 0; skipped-- {
		for w, before := range p.at(last) {
			p.at(last + 1)[w] = wordLog{held: before.held}
		}
		last++
	}
	before, now, used := p.at(last), p.at(store.now), uint64(0)
	isQuiet := len(store.disturbedBlocks) == 0
	for w := range p.words {
		word := &p.words[w]
		if number := p.number*pageWords + w; isQuiet && !p.isRoster() && number < len(store.changed) && word.isSteady() {
			changed := store.changed[number]
			now[w] = wordLog{held: before[w].held &^ changed, changed: changed}
			used |= word.visible | word.mayHave
			continue
		}
		var restarted, disturbed uint64
		if !isQuiet {
			disturbed = p.gather(store.disturbed, w, word.nextVisible) & word.nextVisible
		}
		if affected := disturbed | (word.nextVisible ^ word.visible); affected|word.pendingRestart != 0 {
			restarted = s.restartSlots(p, w, affected)
		}
		changed := p.gather(store.changed, w, word.visible)&^word.owned | restarted
		if word.owned != 0 {
			changed |= p.gather(store.histories[plan.Owner].Changed(store.now), w, word.owned) & word.owned
		}
		now[w] = wordLog{held: before[w].held &^ changed, restarted: restarted, changed: changed}
		used |= word.visible | word.mayHave
	}
	if used != 0 {
		p.usedAt = store.now
	}
}

// restartSlots looks at slots whose entities may have entered or left the view, or have a new header. It returns those that restart.
func (s *Sender) restartSlots(p *page, w int, affected uint64) (restarted uint64) {
	store, word := s.store, &p.words[w]
	restarted, word.pendingRestart = word.pendingRestart, 0
	for i := range history.SetBits(affected) {
		slot, bit := w*blockSize+i, uint64(1)<<i
		index := p.index(slot)
		live := hasSlot(store.live, int(index))
		if !live || word.nextVisible&bit == 0 {
			// Repeats of a removal keep this reason, so the client does not learn what happens outside its view.
			assignBit(&word.leftView, bit, live)
			word.nextVisible &^= bit
			word.owned &^= bit
			word.predicted &^= bit
			p.formats.assign(slot, nil)
			restarted |= bit
			continue
		}
		role := plan.Observer
		if b, at := store.locate(index); b.owners[at] == s.peer && b.shapes[plan.Owner][at] != nil {
			role = plan.Owner
		}
		if word.visible&bit == 0 || role != p.role(slot) || hasSlot(store.reset[role], int(index)) {
			shape := store.shape(role, index)
			assignBit(&word.owned, bit, role == plan.Owner)
			assignBit(&word.predicted, bit, role == plan.Owner && shape.Predicted)
			assignBit(&word.byAll, bit, role == plan.Observer && shape.PredictedByAll)
			p.formats.assign(slot, shape.format)
			restarted |= bit
		}
	}
	word.unsent = word.nextVisible & (word.unsent | ^word.visible)
	word.visible = word.nextVisible
	word.acked &^= restarted
	for i := range history.SetBits(restarted) {
		p.slots[w*blockSize+i].restartedAt, p.lastRestart = store.now, store.now
	}
	if restarted&word.oversize != 0 {
		s.reliable.drop(p, w, restarted)
	}
	return restarted
}
