package history

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// Tracks are those of 64 entities. A mask of members has a bit for each.
//
// Neighbours that keep moving are alike: on one page, with rows for the same steps.
// What is worked out for one then holds for the next.
type Tracks [delta.MaxRun]Track

func (t *Track) like(o *Track) bool {
	return t.page == o.page && t.newest == o.newest && t.stored == o.stored
}

// Gather fills a run for a step, with each member's newest row and its baselines at the run's age and span. It
// stops at the first member that is not of a pool, lacks a baseline or has a row after the latest step, and returns those left.
func (ts *Tracks) Gather(run *delta.Run, members uint64, pool *Pool, step, latest int64) (rest uint64) {
	n := 0
	for members != 0 {
		model := &ts[bits.TrailingZeros64(members)%delta.MaxRun]
		older, ok := model.offsetAt(step - int64(run.Age+run.Span))
		if !ok || model.page.pool != pool || model.newest > latest {
			break
		}
		newer, _ := model.offsetAt(step - int64(run.Age))
		last := model.page.offset(model.newest)
		for t := model; t.like(model); t = &ts[bits.TrailingZeros64(members)%delta.MaxRun] {
			n &= delta.MaxRun - 1
			run.Rows[n], run.Newer[n], run.Older[n] = t.first.Next(last), t.first.Next(newer), t.first.Next(older)
			if n, members = n+1, members&(members-1); members == 0 {
				break
			}
		}
	}
	run.Count = n
	return members
}

// Ahead names the rows that will be needed once a gathered run has been decoded: where
// it is to be put, and the baselines of the next tracks, if those are not nil.
func (ts *Tracks) Ahead(run *delta.Run, first int, next *Tracks, step int64) {
	run.Prefetch = [3]*delta.Vector{ts[first].padded(step)}
	if next != nil {
		run.Prefetch[1], run.Prefetch[2] = next[0].AtPadded(step-int64(run.Age)), next[0].AtPadded(step-int64(run.Age+run.Span))
	}
}

// Put is [Track.PutPadded] for members whose rows lie end to end.
func (ts *Tracks) Put(members uint64, step int64, rows *delta.Vector, groups int) {
	for n := 0; members != 0; {
		t := &ts[bits.TrailingZeros64(members)%delta.MaxRun]
		if groups > 1 || !t.slides(step) {
			t.PutPadded(step, rows.Next(n), groups)
			n, members = n+groups, members&(members-1)
			continue
		}
		page, newest, stored, offset := t.page, t.newest, t.stored, t.page.offset(step)
		for ; t.page == page && t.newest == newest && t.stored == stored; t = &ts[bits.TrailingZeros64(members)%delta.MaxRun] {
			t.newest, t.stored = step, stored<<1|1
			t.first.Next(offset).Set(rows.Next(n), 1)
			if n, members = n+1, members&(members-1); members == 0 {
				break
			}
		}
	}
}
