package history

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// Tracks are those of 64 entities, with bulk operations for runs. A mask of members has a bit for each.
//
// Neighbours that keep moving are usually on one page, with rows for the same steps.
// The offsets that are computed for one then hold for the next.
type Tracks [delta.MaxRun]Track

func (t *Track) sameSteps(o *Track) bool {
	return t.page == o.page && t.newest == o.newest && t.stored == o.stored
}

// Gather fills a run for a step, with each member's newest row and its baselines at the run's age and span. It stops at the
// first member that is of another pool, lacks a baseline or has a row after the latest step, and returns the members left.
func (ts *Tracks) Gather(run *delta.Run, members uint64, pool *Pool, step, latest int64) (rest uint64) {
	n := 0
	for members != 0 {
		head := &ts[bits.TrailingZeros64(members)%delta.MaxRun]
		older, ok := head.offsetAt(step - int64(run.Age+run.Span))
		if !ok || head.page.pool != pool || head.newest > latest {
			break
		}
		newer, _ := head.offsetAt(step - int64(run.Age))
		last := head.page.offset(head.newest)
		for t := head; t.sameSteps(head); t = &ts[bits.TrailingZeros64(members)%delta.MaxRun] {
			n &= delta.MaxRun - 1
			run.Rows[n], run.Newer[n], run.Older[n] = t.first.Next(last), t.first.Next(newer), t.first.Next(older)
			n++
			members &= members - 1
			if members == 0 {
				break
			}
		}
	}
	run.Count = n
	return members
}

// SetPrefetch names the rows that will be needed once a gathered run has been decoded: where
// it is to be put, and the baselines of the next tracks, if those are not nil.
func (ts *Tracks) SetPrefetch(run *delta.Run, first int, next *Tracks, step int64) {
	run.Prefetch = [3]*delta.Vector{ts[first].padded(step)}
	if next != nil {
		run.Prefetch[1], run.Prefetch[2] = next[0].AtPadded(step-int64(run.Age)), next[0].AtPadded(step-int64(run.Age+run.Span))
	}
}

// Put is [Track.PutPadded] for members whose rows lie end to end.
func (ts *Tracks) Put(members uint64, step int64, rows *delta.Vector, vectors int) {
	for n := 0; members != 0; {
		t := &ts[bits.TrailingZeros64(members)%delta.MaxRun]
		if vectors > 1 || !t.canShift(step) {
			t.PutPadded(step, rows.Next(n), vectors)
			n += vectors
			members &= members - 1
			continue
		}
		page, newest, stored, offset := t.page, t.newest, t.stored, t.page.offset(step)
		for ; t.page == page && t.newest == newest && t.stored == stored; t = &ts[bits.TrailingZeros64(members)%delta.MaxRun] {
			t.newest, t.stored = step, stored<<1|1
			t.first.Next(offset).Set(rows.Next(n), 1)
			n++
			members &= members - 1
			if members == 0 {
				break
			}
		}
	}
}
