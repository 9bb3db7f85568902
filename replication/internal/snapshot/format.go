package snapshot

import (
	"slices"
	"sync/atomic"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// rowFormat is how rows are encoded. Shapes that differ only in components that add nothing to the row,
// such as tags, share one, and with it their code tables and their runs.
type rowFormat struct {
	plainest   *Shape        // the shape without any such components; code tables name the format by it
	whole      *delta.Format // with the blobs
	lanesOnly  *delta.Format // for records whose blobs are their baseline's
	vectors    int           // in a padded row
	allowsRuns bool
	motion     []delta.Vector // a padded row with all ones in the floats' lanes, or in every lane if there are no floats
	// sent says that some client has been sent such a row. Code tables name formats, so they are trained on no other.
	sent atomic.Bool
}

func newRowFormat(id int, plainest *Shape) *rowFormat {
	row := &plainest.Row
	f := &rowFormat{plainest: plainest, whole: delta.NewFormat(id, row.Lanes, row.BlobLimits)}
	f.lanesOnly = f.whole
	if len(row.BlobLimits) > 0 {
		f.lanesOnly = delta.NewFormat(id, row.Lanes, nil)
	}
	f.vectors, f.allowsRuns = f.lanesOnly.Vectors(), f.lanesOnly.AllowsRuns()
	f.motion = make([]delta.Vector, f.vectors)
	motion, floats := f.motion[0].Lanes(len(row.Lanes)), floatLanes(&plainest.Layout)
	hasFloats := slices.Contains(floats, true)
	for lane := range motion {
		if floats[lane] || !hasFloats {
			motion[lane] = ^uint32(0)
		}
	}
	return f
}

// floatLanes says of each lane of a row whether it is part of a float.
func floatLanes(l *plan.Layout) []bool {
	floats := make([]bool, len(l.Row.Lanes))
	for _, m := range l.Members {
		if m.Usage == plan.Received {
			copy(floats[m.Lane:], m.Schema.FloatLanes())
		}
	}
	return floats
}

// of returns the format of the records against a baseline.
func (f *rowFormat) of(ref baselineRef) *delta.Format {
	if ref.age == 0 || ref.withBlobs {
		return f.whole
	}
	return f.lanesOnly
}

// moving returns those of some slots of a block that were in motion between two snapshots. Both sides expect
// a record for such an entity. The slots must have this format, and rows as of both snapshots.
func (f *rowFormat) moving(h *history.History, number int, members uint64, older, newer int64, scratch *delta.Run) (moving uint64) {
	if members != 0 {
		members &= h.ChangedIn(number, older, newer)
	}
	if members == 0 {
		return 0
	}
	h.Gather(scratch.Older[:], number, members, older)
	h.Gather(scratch.Newer[:], number, members, newer)
	for n := 0; members != 0; n++ {
		if scratch.Older[n%delta.MaxRun].DiffersIn(scratch.Newer[n%delta.MaxRun], f.motion) {
			moving |= members & -members
		}
		members &= members - 1
	}
	return moving
}

// formatSets says which slots of a page have which format. Records are coded format by format, so that
// they make long runs even where entities of several sorts alternate.
type formatSets []formatSet

type formatSet struct {
	format *rowFormat
	slots  slotSet
}

// assign gives a slot a format, or none.
func (sets *formatSets) assign(slot int, format *rowFormat) {
	found := false
	for i := 0; i < len(*sets); i++ {
		switch set := &(*sets)[i]; {
		case set.format == format:
			addSlot(set.slots[:], slot)
			found = true
		case hasSlot(set.slots[:], slot):
			removeSlot(set.slots[:], slot)
			if isEmpty(set.slots[:]) {
				*sets = slices.Delete(*sets, i, i+1)
				i--
			}
		}
	}
	if !found && format != nil {
		*sets = append(*sets, formatSet{format: format})
		addSlot((*sets)[len(*sets)-1].slots[:], slot)
	}
}

// takeFirst moves from members to taken all that have the first one's format, and returns that. Both sets
// start at the page's word first. It returns nil if there are no members, or if the first has no format.
func (sets formatSets) takeFirst(first int, members, taken []uint64) *rowFormat {
	if isEmpty(members) {
		return nil
	}
	slot := first*blockSize + firstSlot(members)
	for i := range sets {
		if set := &sets[i]; hasSlot(set.slots[:], slot) {
			for w, word := range members {
				taken[w] = word & set.slots[first+w]
				members[w] = word &^ taken[w]
			}
			return set.format
		}
	}
	return nil
}
