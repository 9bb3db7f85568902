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
