package snapshot

import (
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/prefetch"
)

// PrefetchEntity starts loading what it takes to record an entity, but for its row.
func (s *Store) PrefetchEntity(index uint32) {
	b, i := s.locate(index)
	prefetch.Value(&b.shapes[plan.Observer][i])
	prefetch.Value(&b.owners[i])
	prefetch.Value(&s.histories[plan.Observer].NewestRows(int(index / blockSize))[i])
}

// PrefetchRow starts loading an entity's newest row for observers. Call it a while after PrefetchEntity.
func (s *Store) PrefetchRow(index uint32) {
	prefetch.Value(s.histories[plan.Observer].NewestRows(int(index / blockSize))[index%blockSize])
}

// PrefetchDepth is how many pointers lead from a Sender to the last of what a snapshot needs of it.
const PrefetchDepth = 3

// maxPrefetchedPages is for how many pages Prefetch loads. With more, the wait for them matters little.
const maxPrefetchedPages = 2

// Prefetch starts loading what the next Advance and Send need, at a depth from 0 on. The depth before should have been loaded.
func (s *Sender) Prefetch(depth int) {
	if depth == 0 {
		prefetch.Slice(s.pages)
		prefetch.Slice(s.acks)
		s.sentLog.prefetch()
		return
	}
	for _, p := range s.pages[:min(len(s.pages), maxPrefetchedPages)] {
		if depth == 1 {
			prefetch.Value(p)
			continue
		}
		prefetch.Slice(p.words)
		prefetch.Slice(p.indices)
		prefetch.Slice(p.formats)
		for snapshot := max(s.newestAcked-pairSpan, s.store.now-shortMaxAge/2); snapshot <= s.store.now; snapshot++ {
			prefetch.Slice(p.at(snapshot))
		}
	}
}

// prefetch starts loading the segments that await an ack, and the room for the next few.
func (l *sentLog) prefetch() {
	const segments, members = 4, 8
	prefetch.Slice(l.segments[l.forgotten:min(len(l.segments)+segments, cap(l.segments))])
	prefetch.Slice(l.members[:min(len(l.members)+members, cap(l.members))])
}
