package snapshot

import (
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// group is what one client sees and holds of 64 seats. Every mask has a bit for each.
type group struct {
	marks
	*details
}

// details is the part of a view that few snapshots need. It lies apart, to keep the rest dense.
type details struct {
	// An ack of a snapshot before since[i] is about an earlier life of seat i.
	since   [blockSize]int64
	urgency [blockSize]float32 // of the waiting
}

// marks is the part of a view that a new one must clear.
type marks struct {
	number int
	block  *block       // if it is aligned
	sparse *sparseGroup // if it is mixed
	news   *news        // of either
	blocks *[]*block

	sees    uint64 // what is about to be visible
	visible uint64
	own     uint64 // of visible: seen in the owner's role
	known   uint64 // the client may have them, so it must hear when they go
	kept    uint64 // their removal waits for messages to them
	need    uint64 // to be sent in this snapshot
	waiting uint64 // they have been passed over since they were last sent
	parked  uint64 // they have a parcel
	served  uint64 // they have had one in this round; a round is over when none has had to wait
	young   uint64 // their since may be after grown

	born  int64
	grown int64 // no since is later, but those of the young

	// held says, by snapshot, whose row as of that snapshot the client is known to
	// have. An entity that has not changed is held without being sent again.
	held [history.Depth]uint64
}

// home returns where the store has the entity in a place.
func (v *group) home(place int) (b *block, i int) {
	if v.sparse == nil {
		return v.block, place
	}
	index := v.sparse.index[place&(blockSize-1)]
	return (*v.blocks)[index/blockSize], int(index % blockSize)
}

func (v *group) index(place int) uint32 {
	if v.sparse == nil {
		return uint32(slotOf(v.number, place))
	}
	return v.sparse.index[place&(blockSize-1)]
}

func (v *group) face(role plan.Role, place int) face {
	b, i := v.home(place)
	return b.face(role, i)
}

func (v *group) header(role plan.Role, place int) Header {
	b, i := v.home(place)
	return b.header(role, i)
}

func (v *group) belongsTo(peer uint32, place int) bool {
	b, i := v.home(place)
	return b.owners[i] == peer
}

// changed returns whose row, as this client sees it, is new in a recent snapshot.
func (v *group) changed(snapshot int64) uint64 {
	change := &v.news.change
	return change[plan.Observer][plane(snapshot)]&^v.own | change[plan.Owner][plane(snapshot)]&v.own
}

func (v *group) role(i int) plan.Role { return plan.Role(v.own >> i & 1) }

// advance moves on from snapshot last to now, and returns the entities that start afresh.
func (v *group) advance(last, now int64, self uint32) (fresh uint64) {
	if v.sparse != nil {
		v.gather(last, now)
	}
	b, visible := v.news, v.sees
	fresh = visible ^ v.visible | visible&(b.reset[plan.Observer]&^v.own|b.reset[plan.Owner]&v.own)
	// A new owner renews both faces, so a client that has just lost an entity sees only the other one's reset.
	for i := range ones(v.own & visible & b.reset[plan.Observer]) {
		if !v.belongsTo(self, i) {
			fresh |= 1 << i
		}
	}
	if fresh != 0 {
		v.own &^= fresh
		for i := range ones(fresh & visible) {
			if v.belongsTo(self, i) {
				v.own |= 1 << i
			}
		}
		v.restart(fresh, now)
	}
	v.visible = visible
	for n := last + 1; n <= now; n++ {
		v.held[plane(n)] = v.held[plane(last)]
	}
	v.held[plane(now)] &^= v.changed(now)
	return fresh
}

// needs returns the entities of which the client must be told.
func (v *group) needs(now int64) uint64 {
	return v.visible&^v.held[plane(now)] | v.own&v.news.eager | v.known&^v.visible&^v.kept
}

// restart forgets what the client holds of some entities, and any acks still to come for them.
func (v *group) restart(entities uint64, now int64) {
	for p := range v.held {
		v.held[p] &^= entities
	}
	for i := range ones(entities) {
		v.since[i] = now
	}
	v.young |= entities
}

// confirm notes that the client has accepted a segment of an earlier snapshot.
func (v *group) confirm(members uint64, removal bool, snapshot, now int64) {
	if snapshot < v.born {
		return
	}
	doubtful := members & v.young
	if snapshot < v.grown {
		doubtful = members
	}
	for i := range ones(doubtful) {
		if snapshot < v.since[i] {
			members &^= 1 << i
		} else {
			v.young, v.grown = v.young&^(1<<i), max(v.grown, v.since[i])
		}
	}
	if removal {
		v.known &^= members
		return
	}
	if oldest := now - history.Depth + 1; snapshot < oldest {
		// The round trip is longer than the history, so it helps only those that have not changed since.
		for i := range ones(members) {
			if v.face(v.role(i), i).track.Newest() > snapshot {
				members &^= 1 << i
			}
		}
		snapshot = oldest
	}
	for ; members != 0 && snapshot <= now; members &^= v.changed(snapshot) {
		v.held[plane(snapshot)] |= members
		snapshot++
	}
}

// pairPatience is how much older than the newest held row a pair may be and still be the better baseline.
const pairPatience = 3

// choose returns the best basis for some of the wanted entities, and which those
// are. Acked is the newest snapshot that the client has acknowledged anything of:
// starting there gives most entities, and most clients, the same basis. Where the
// round trip is longer than the history, a row that has not changed since is still held.
func (v *group) choose(want uint64, now, acked int64) (basis, uint64) {
	for age := min(max(1, now-acked), history.MaxAge); age <= history.MaxAge; age++ {
		single := want & v.held[plane(now-age)]
		if single == 0 {
			continue
		}
		for a := age; a <= min(age+pairPatience, history.MaxAge-pairSpan); a++ {
			if paired := want & v.held[plane(now-a)] & v.held[plane(now-a-pairSpan)]; paired&single != 0 {
				return basis{age: uint8(a), paired: true}, paired
			}
		}
		return basis{age: uint8(age)}, single
	}
	return basis{}, want
}
