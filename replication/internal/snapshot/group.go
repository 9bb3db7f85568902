package snapshot

import (
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file tracks, for one client, which rows it has acknowledged, and chooses baselines from them.

// group is the server's record of what one client sees and holds in 64 slots. Every mask has a bit for each.
type group struct {
	groupState
	*slotArrays
}

// slotArrays is the part of a group that few snapshots need. It is allocated apart, to keep the rest compact.
type slotArrays struct {
	// restartedAt is the snapshot at which each slot last restarted. Acks of earlier ones are about its earlier contents.
	restartedAt [blockSize]int64
	priority    [blockSize]float32 // accumulated; valid for the deferred
}

// groupState is the part of a group that is cleared when the group is reused.
type groupState struct {
	number  int
	block   *block       // if it is dense
	sparse  *sparseGroup // if it is sparse
	changes *changeMasks // the block's or the sparse group's
	blocks  *[]*block

	nextVisible     uint64 // what advance will make visible
	visible         uint64
	owned           uint64 // of visible: seen in the owner's role
	mayHave         uint64 // the client may have them, so it must be sent their removal
	leftView        uint64 // of those not visible: they were still alive when they last ceased to be
	removalDelayed  uint64 // their removal waits for messages to them
	toSend          uint64 // to be sent in this snapshot
	deferred        uint64 // the budget has left them out since they were last sent
	oversize        uint64 // they have an entry in reliableSender.oversize
	hadOversizeTurn uint64 // they have sent an oversize record in this round, which ends when none has had to wait
	restarted       uint64 // their restartedAt may be after restartBound

	createdAt    int64 // a snapshot
	restartBound int64 // no restartedAt is later, except those of the restarted; so most acks need not check each slot

	// hasRow says, by snapshot, whose row as of that snapshot the client is known to
	// have. An entity that has not changed keeps its bit without being sent again.
	hasRow [history.Depth]uint64
}

// locate returns where the store has the entity in a slot.
func (g *group) locate(slot int) (b *block, i int) {
	if g.sparse == nil {
		return g.block, slot
	}
	index := g.sparse.index[slot&(blockSize-1)]
	return (*g.blocks)[index/blockSize], int(index % blockSize)
}

func (g *group) index(slot int) uint32 {
	if g.sparse == nil {
		return uint32(makeSlotID(g.number, slot))
	}
	return g.sparse.index[slot&(blockSize-1)]
}

func (g *group) rows(role plan.Role, slot int) entityRows {
	b, i := g.locate(slot)
	return b.rows(role, i)
}

func (g *group) header(role plan.Role, slot int) EntityHeader {
	b, i := g.locate(slot)
	return b.header(role, i)
}

func (g *group) ownedBy(peer uint32, slot int) bool {
	b, i := g.locate(slot)
	return b.owners[i] == peer
}

// changed returns the entities whose row, in this client's role, changed in a recent snapshot.
func (g *group) changed(snapshot int64) uint64 {
	change := &g.changes.changed
	return change[plan.Observer][ringIndex(snapshot)]&^g.owned | change[plan.Owner][ringIndex(snapshot)]&g.owned
}

func (g *group) role(i int) plan.Role { return plan.Role(g.owned >> i & 1) }

// advance moves on from snapshot last to now. It restarts, and returns, the
// entities that have become visible or invisible, or have a new header.
func (g *group) advance(last, now int64, peer uint32) (restarted uint64) {
	if g.sparse != nil {
		g.updateSparseChanges(last, now)
	}
	changes, visible := g.changes, g.nextVisible
	restarted = visible ^ g.visible | visible&(changes.reset[plan.Observer]&^g.owned|changes.reset[plan.Owner]&g.owned)
	// A change of owner resets both roles, but if the entity is left without one, only the observer's reset shows.
	for i := range setBits(g.owned & visible & changes.reset[plan.Observer]) {
		if !g.ownedBy(peer, i) {
			restarted |= 1 << i
		}
	}
	if restarted != 0 {
		g.owned &^= restarted
		for i := range setBits(restarted & visible) {
			if g.ownedBy(peer, i) {
				g.owned |= 1 << i
			}
		}
		g.noteLeaving(g.visible &^ visible)
		g.restart(restarted, now)
	}
	g.visible = visible
	for n := last + 1; n <= now; n++ {
		g.hasRow[ringIndex(n)] = g.hasRow[ringIndex(last)]
	}
	g.hasRow[ringIndex(now)] &^= g.changed(now)
	return restarted
}

// noteLeaving notes why entities are no longer visible. Repeats of a removal keep
// that reason, so the client does not learn what happens to an entity outside its view.
func (g *group) noteLeaving(entities uint64) {
	for slot := range setBits(entities) {
		b, i := g.locate(slot)
		assignBit(&g.leftView, 1<<slot, b.live>>i&1 != 0)
	}
}

// outdated returns the entities for which the client needs a record or a removal.
func (g *group) outdated(now int64) uint64 {
	return g.visible&^g.hasRow[ringIndex(now)] | g.owned&g.changes.predicted | g.mayHave&^g.visible&^g.removalDelayed
}

// restart forgets which rows the client has of some entities, and voids the acks still to come for them.
func (g *group) restart(entities uint64, now int64) {
	for p := range g.hasRow {
		g.hasRow[p] &^= entities
	}
	for i := range setBits(entities) {
		g.restartedAt[i] = now
	}
	g.restarted |= entities
}

// onAck notes that the client has accepted a segment of an earlier snapshot.
func (g *group) onAck(members uint64, removal bool, snapshot, now int64) {
	if snapshot < g.createdAt {
		return
	}
	maybeStale := members & g.restarted
	if snapshot < g.restartBound {
		maybeStale = members
	}
	for i := range setBits(maybeStale) {
		if snapshot < g.restartedAt[i] {
			members &^= 1 << i
		} else {
			g.restarted &^= 1 << i
			g.restartBound = max(g.restartBound, g.restartedAt[i])
		}
	}
	if removal {
		g.mayHave &^= members
		return
	}
	if oldest := now - history.Depth + 1; snapshot < oldest {
		// The round trip is longer than the history, so the ack helps only those that have not changed since.
		for i := range setBits(members) {
			if g.rows(g.role(i), i).track.Newest() > snapshot {
				members &^= 1 << i
			}
		}
		snapshot = oldest
	}
	for ; members != 0 && snapshot <= now; members &^= g.changed(snapshot) {
		g.hasRow[ringIndex(snapshot)] |= members
		snapshot++
	}
}

// maxPairExtraAge is how much older than the newest acknowledged row a pair may be and still be the better baseline.
const maxPairExtraAge = 3

// chooseBaseline returns the best baseline for some of the wanted entities, and which those
// are. Acked is the newest snapshot that the client has acknowledged anything of:
// starting there gives most entities, and most clients, the same baseline. Where the
// round trip is longer than the history, a row that has not changed since is still held.
func (g *group) chooseBaseline(want uint64, now, acked int64) (baselineRef, uint64) {
	for age := min(max(1, now-acked), history.MaxAge); age <= history.MaxAge; age++ {
		single := want & g.hasRow[ringIndex(now-age)]
		if single == 0 {
			continue
		}
		for a := age; a <= min(age+maxPairExtraAge, history.MaxAge-pairSpan); a++ {
			if paired := want & g.hasRow[ringIndex(now-a)] & g.hasRow[ringIndex(now-a-pairSpan)]; paired&single != 0 {
				return baselineRef{age: uint8(a), paired: true}, paired
			}
		}
		return baselineRef{age: uint8(age)}, single
	}
	return baselineRef{}, want
}
