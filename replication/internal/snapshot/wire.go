package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	// Channel is the link's channel for code tables and parcels.
	Channel = 1

	indexBits   = plan.IndexBits
	generations = 1 << (32 - indexBits)
	// MaxEntities is how many entities a server can replicate at once.
	MaxEntities = 1 << indexBits

	blockBits    = 6
	blockSize    = 1 << blockBits
	snapshotBits = 16
	versionBits  = 4
	ageBits      = 5
	pairSpan     = 2 // snapshots between the two rows of a paired baseline

	// maxRecordBits is the largest record that fits any datagram; a larger one goes as a parcel.
	maxRecordBits = 8 * (transport.MinPayload - link.MaxHeader - 28)
)

// Header is what an entity is. Rows are comparable only while it stays the same.
type Header struct {
	ID, Owner uint32
	SpawnKey  uint32 // under which its owner has predicted it; only the owner is told
	Teleports uint8  // counts its teleports
	Shape     *Shape
}

func (h Header) write(w *bitio.Writer) {
	w.Uint(uint64(h.ID>>indexBits - 1))
	w.Uint(uint64(h.Owner))
	if w.Bool(h.SpawnKey != 0) {
		w.Write(uint64(h.SpawnKey), 32)
	}
	w.Uint(uint64(h.Teleports))
	h.Shape.write(w)
}

func readHeader(r *bitio.Reader, index uint32, shapes *Shapes) Header {
	generation := uint32(r.Below(generations-1)) + 1
	h := Header{ID: generation<<indexBits | index, Owner: uint32(r.Uint())}
	if r.Bool() {
		h.SpawnKey = uint32(r.Read(32))
	}
	h.Teleports, h.Shape = uint8(r.Below(1<<8)), shapes.read(r)
	return h
}

// writeIndex says who sits in a place, unless that goes without saying.
func (v *group) writeIndex(w *bitio.Writer, place int) {
	if v.sparse != nil {
		w.Write(uint64(v.sparse.index[place]), indexBits)
	}
}

func readIndex(r *bitio.Reader, at slot) uint32 {
	if at < 0 {
		return uint32(r.Read(indexBits))
	}
	return uint32(at)
}

// basis is what the records of a segment build on. The zero basis is nothing.
type basis struct {
	removal bool // there are no records: the entities are gone
	age     uint8
	paired  bool
}

func (b basis) span() int {
	if b.paired {
		return pairSpan
	}
	return 0
}

// cursor is the last segment of a datagram, against which the next is written.
type cursor struct {
	next  int // one past its view
	basis basis
}

func (c *cursor) write(w *bitio.Writer, view int, b basis, members *roster) {
	// All that can goes in one word.
	gap := int64(view - c.next)
	code := uint64(gap<<1^gap>>63) + 1
	n := uint(bits.Len64(code))
	word, n := 1|(1<<(n-1)|code&^(1<<(n-1))<<n)<<1, 2*n
	switch {
	case b == c.basis:
		word, n = word|1<<n, n+1
	case b.removal:
		word, n = word|2<<n, n+2
	default:
		word, n = word|uint64(b.age|uint8(b.span()/pairSpan)<<ageBits)<<(n+2), n+2+ageBits+1
	}
	w.Reserve(3 * bitio.MaxBits)
	w.Put(word|uint64(members.head)<<n, n+uint(members.headBits))
	if low := uint(members.rankBits); low <= bitio.MaxBits {
		w.Put(members.rank, low)
	} else {
		w.Wide(members.rank, int(low))
	}
	*c = cursor{view + 1, b}
}

// read undoes write, but for its first bit, which the caller has read.
func (c *cursor) read(r *bitio.Reader) (view int, b basis, members uint64) {
	at, b := int64(c.next)+r.Int(), c.basis
	if !r.Bool() {
		if b = (basis{removal: r.Bool()}); !b.removal {
			b.age, b.paired = uint8(r.Read(ageBits)), r.Bool()
		}
	}
	members = readMembers(r)
	if r.Failed() || at < -maxSparseGroups || at >= MaxEntities/blockSize || b.age > history.MaxAge {
		r.Fail()
		return 0, b, 0
	}
	*c = cursor{int(at) + 1, b}
	return int(at), b, members
}

// A set of members is one bit if it is the whole view. Otherwise it is its highest
// member, how many others there are, and the set's rank among all that are alike in both.

// binomial[k][n] is n choose k. Sparse sets use only its first few rows.
var binomial = func() (c [blockSize][blockSize]uint64) {
	for n := range blockSize {
		c[0][n] = 1
		for k := 1; k <= n; k++ {
			c[k][n] = c[k-1][n-1] + c[k][n-1]
		}
	}
	return c
}()

// roster is a set of members with its encoding, which clients with the same view share.
type roster struct {
	members, rank      uint64
	head               uint16
	headBits, rankBits uint8
}

func (r *roster) set(members uint64) *roster {
	switch members {
	case r.members:
	case 1<<blockSize - 1:
		*r = roster{members: members, head: 1, headBits: 1}
	default:
		top, rank, k := bits.Len64(members)-1, uint64(0), 0
		if members&(members+members&-members) == 0 { // a range, as at a datagram's end, is the last of its kind
			k = bits.OnesCount64(members) - 1
			rank = binomial[k][top] - 1
		} else {
			for others := members &^ (1 << top); others != 0; others &= others - 1 {
				k++
				rank += binomial[k][bits.TrailingZeros64(others)%blockSize]
			}
		}
		*r = roster{members, rank, uint16(top|k<<6) << 1, uint8(7 + bits.Len(uint(top))), uint8(bits.Len64(binomial[k][top] - 1))}
	}
	return r
}

func readMembers(r *bitio.Reader) uint64 {
	if r.Bool() {
		return 1<<blockSize - 1
	}
	top := int(r.Read(6))
	k := int(r.Read(bits.Len(uint(top))))
	rank := r.Wide(bits.Len64(binomial[k][top] - 1))
	if rank >= binomial[k][top] {
		r.Fail()
		return 0
	}
	members := uint64(1) << top
	for n := top - 1; k > 0; n-- {
		if c := binomial[k][n]; rank >= c {
			members, rank, k = members|1<<n, rank-c, k-1
		}
	}
	return members
}
