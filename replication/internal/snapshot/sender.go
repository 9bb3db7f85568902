package snapshot

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// This file has a Sender's state, and how it follows the store. Sending is in send.go.

const (
	// shortMaxAge is the oldest baseline for a client whose round trip calls for no older one.
	shortMaxAge = history.MinDepth - 1 - history.MaxLag
	// spareAge is how much older than its round trip a client's baseline may be, after losses.
	spareAge = 8
	// emptyPageSnapshots is how long a direct page is kept without entities, in case others come.
	emptyPageSnapshots = 256
)

// Sender sends one client the entities of a store that it sees. For each snapshot, call Advance or AdvanceAll, and
// then Send if it is to be sent.
type Sender struct {
	store *Store
	link  *link.Link
	peer  uint32

	pages       []*page // by ascending number, so the rosters come first
	advancedTo  int64   // the snapshot of the last Advance
	seesAll     bool    // the pages have all entities of that snapshot
	ringSize    int     // of each page's log
	firstLogged int64   // no page's log reaches further back, whatever its size
	maxAge      int64   // of a baseline in this snapshot

	acks        []int64 // datagrams that have been acknowledged since the last Advance
	newestAcked int64   // the newest snapshot of which the client has acknowledged anything
	sentLog     sentLog

	avgRecordBits  float32 // a moving average, to estimate how many records fit the budget
	cutoffPriority float32 // what it took to be sent, when the budget was last too small
	meanWeight     float32 // of the entities that were to be sent then
	headerBits     int64

	// The datagram being filled.
	encoder           *Encoder
	w                 *bitio.Writer // nil when the budget is spent
	cursor            segmentCursor
	part              int
	partial           bool // something that has changed is not in this snapshot's datagrams
	predictedComplete bool // the datagrams so far have all that has changed of the client's own entities, and of those that all predict

	recordsWritten, bitsWritten int // for this snapshot

	reliable      reliableSender
	staleFamilies []uint32 // the ids of the roots whose lists the client has yet to be sent
	formerPages   []*page  // those before Reset, until the next Advance: a client's messages may still name their entities

	// Weight, if set, returns how fast an entity gains priority while the budget leaves it out.
	Weight func(index uint32) float32
}

// NewSender returns the sender for the client with the given peer id. It takes over the link's OnAck.
func NewSender(store *Store, l *link.Link, peer uint32) *Sender {
	s := &Sender{store: store, link: l, peer: peer, ringSize: history.MinDepth, newestAcked: math.MinInt32, avgRecordBits: 64, acks: make([]int64, 0, 16)}
	s.reliable.tables = delta.DefaultTables
	// Acks wait for the next Advance, which has each page in the CPU cache anyway.
	l.OnAck = func(seq int64) {
		if s.sentLog.mayHave(seq) {
			s.acks = append(s.acks, seq)
		}
	}
	return s
}

// HeaderBytes returns the bytes that have been sent ahead of the segments: versions, numbers and acks.
func (s *Sender) HeaderBytes() int64 { return s.headerBits / 8 }

// Reset forgets all that the client has. The client must forget it too.
func (s *Sender) Reset() {
	if len(s.pages) > 0 {
		s.formerPages = s.pages
	}
	s.pages, s.seesAll, s.sentLog = nil, false, sentLog{}
	s.reliable.oversize, s.reliable.inFlight = nil, nil
}

// Advance takes in the store's new snapshot, and how the client's view has changed.
// While the client has anything, it must be called for every snapshot, sent or not.
func (s *Sender) Advance(view plan.ViewChange, enc *Encoder) {
	s.formerPages, s.seesAll = nil, false
	s.adjustMaxAge(enc)
	s.changeView(view, enc.marks())
	s.advancedTo = s.store.now
	unused := false
	for _, p := range s.pages {
		s.advancePage(p)
		unused = unused || s.isUnused(p)
	}
	if unused {
		s.pages = slices.DeleteFunc(s.pages, s.isUnused)
	}
	s.takeAcks()
}

// AdvanceAll is Advance for a client that sees every entity.
func (s *Sender) AdvanceAll(enc *Encoder) {
	view := plan.ViewChange{Entered: s.store.spawned}
	if !s.seesAll {
		view = plan.ViewChange{Whole: true}
		for number, live := range s.store.live {
			view.Entered = append(view.Entered, plan.VisibleMask{Block: number, Bits: live})
		}
	}
	s.Advance(view, enc)
	s.seesAll = true
}

func (s *Sender) isUnused(p *page) bool { return s.store.now-p.usedAt > emptyPageSnapshots }

// adjustMaxAge lets baselines be as old as the round trip makes them, and asks the store to keep so many snapshots.
func (s *Sender) adjustMaxAge(enc *Encoder) {
	store := s.store
	roundTrip := (s.link.RTT + 2*s.link.Jitter).Seconds() * float64(store.shapes.plan.SendRate)
	wanted := min(max(int64(roundTrip)+spareAge, shortMaxAge), store.shapes.maxAge())
	for wanted >= int64(s.ringSize) {
		s.firstLogged = s.loggedFrom()
		s.ringSize *= 2
		for _, p := range s.pages {
			p.reallocate(cap(p.words), s.ringSize, s.advancedTo)
		}
	}
	enc.maxAge = max(enc.maxAge, wanted)
	s.maxAge = min(wanted, store.now-store.histories[plan.Observer].Oldest())
}

// loggedFrom returns the oldest snapshot in the pages' logs.
func (s *Sender) loggedFrom() int64 { return max(s.firstLogged, s.advancedTo-int64(s.ringSize)+1) }

// EntityStatus is what a client sees and has of an entity, as of the last Advance.
type EntityStatus struct {
	Visible bool
	MayHave bool // it may have the entity
	Acked   bool // it certainly has
}

// Status returns an entity's status for the client.
func (s *Sender) Status(id uint32) EntityStatus {
	pages := s.pages
	if s.formerPages != nil {
		pages = s.formerPages
	}
	p, slot := findSlot(pages, plan.Index(id))
	if p == nil || s.store.idAt(plan.Index(id)) != id {
		return EntityStatus{}
	}
	word, bit := p.word(slot)
	if s.formerPages != nil {
		return EntityStatus{MayHave: word.mayHave&bit != 0}
	}
	return EntityStatus{word.visible&bit != 0, word.mayHave&bit != 0, word.acked&bit != 0}
}

// AppendVisible appends the ids of the entities that the client sees, as of the last Advance, in no order.
func (s *Sender) AppendVisible(ids []uint32) []uint32 {
	for _, p := range s.pages {
		for w := range p.words {
			for i := range history.SetBits(p.words[w].visible) {
				ids = append(ids, s.store.idAt(p.index(w*blockSize+i)))
			}
		}
	}
	return ids
}

// EnsureMentioned ensures that some later snapshot tells the client of an entity, if only that it has gone.
func (s *Sender) EnsureMentioned(index uint32) {
	p, slot := findSlot(s.pages, index)
	if p == nil && !s.seesMostOf(int(index/pageSize), 0) {
		p, slot = s.addToRoster(index)
	}
	if p == nil {
		slot = int(index % pageSize)
		p = s.pageWith(int(index/pageSize), slot/blockSize)
	}
	word, bit := p.word(slot)
	word.mayHave |= bit
	word.pendingRestart |= bit &^ word.visible
}

// DelayRemoval holds back the removal of an entity, or lets it go ahead.
// The entity's index is not reused as long as this is called with keep at every snapshot.
func (s *Sender) DelayRemoval(index uint32, keep bool) {
	p, slot := findSlot(s.pages, index)
	if p == nil {
		return
	}
	word, bit := p.word(slot)
	assignBit(&word.removalDelayed, bit, keep)
	if keep {
		s.store.retain(index)
	}
}
