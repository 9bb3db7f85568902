package history

import (
	"math/bits"
	"slices"
)

// This file keeps the slots' blobs. They change far less often than lanes do, so each slot has a short list of versions.

// blockBlobs holds the blobs of 64 slots.
type blockBlobs struct {
	versions   [BlockSize][]blobVersion // by ascending snapshot; empty for a slot without blobs
	newest     [BlockSize][]string      // the blobs of each slot's last version
	lastChange int64                    // no version is later
}

// blobVersion is a slot's blobs from a snapshot on. They are never changed in place.
type blobVersion struct {
	snapshot int64
	blobs    []string
}

// find returns the index of the newest version that is not after a snapshot, or else 0.
func find(versions []blobVersion, snapshot int64) int {
	i := len(versions) - 1
	for i > 0 && versions[i].snapshot > snapshot {
		i--
	}
	return i
}

// BlobsAt returns a slot's blobs as of a snapshot. They must not be changed.
func (h *History) BlobsAt(slot int, snapshot int64) []string {
	b := h.blocks[slot/BlockSize].blobs
	if b == nil || len(b.versions[slot%BlockSize]) == 0 {
		return nil
	}
	versions := b.versions[slot%BlockSize]
	return versions[find(versions, snapshot)].blobs
}

// NewestBlobs is BlobsAt for the newest snapshot.
func (h *History) NewestBlobs(slot int) []string {
	if b := h.blocks[slot/BlockSize].blobs; b != nil {
		return b.newest[slot%BlockSize]
	}
	return nil
}

// BlobsChangedAfter returns those of some slots of a block that have been given other blobs after a snapshot.
func (h *History) BlobsChangedAfter(number int, members uint64, snapshot int64) (changed uint64) {
	if members == 0 {
		return 0
	}
	b := h.blocks[number].blobs
	if b == nil || b.lastChange <= snapshot {
		return 0
	}
	for ; members != 0; members &= members - 1 {
		if v := b.versions[bits.TrailingZeros64(members)%BlockSize]; len(v) > 1 && v[len(v)-1].snapshot > snapshot {
			changed |= members & -members
		}
	}
	return changed
}

// ReleaseBlobs frees a slot's blobs, and leaves its lanes.
func (h *History) ReleaseBlobs(slot int) {
	if b := h.blocks[slot/BlockSize].blobs; b != nil {
		versions := &b.versions[slot%BlockSize]
		*versions = slices.Delete(*versions, 0, len(*versions))
		b.newest[slot%BlockSize] = nil
	}
}

// putBlobs notes the blobs of a row that has just been put.
func (h *History) putBlobs(slot int, snapshot int64, blobs []string) {
	if len(blobs) == 0 {
		return
	}
	if snapshot > h.First(slot) && slices.Equal(h.BlobsAt(slot, snapshot), blobs) {
		return
	}
	// A row that comes late must not change the blobs of the next one.
	number, bit := slot/BlockSize, uint64(1)<<(slot%BlockSize)
	for next := snapshot + 1; next <= h.Last(slot); next++ {
		if h.changed[h.position(next, number)]&bit != 0 {
			h.setVersion(slot, blobVersion{next, h.BlobsAt(slot, next)})
			break
		}
	}
	h.setVersion(slot, blobVersion{snapshot, slices.Clone(blobs)})
}

func (h *History) setVersion(slot int, v blobVersion) {
	b, i := h.blocks[slot/BlockSize], slot%BlockSize
	if b.blobs == nil {
		b.blobs = new(blockBlobs)
	}
	versions := slices.DeleteFunc(b.blobs.versions[i], func(o blobVersion) bool { return o.snapshot == v.snapshot })
	isRepeat := len(versions) < len(b.blobs.versions[i])
	at := len(versions)
	for at > 0 && versions[at-1].snapshot > v.snapshot {
		at--
	}
	b.blobs.versions[i] = slices.Insert(versions, at, v)
	b.blobs.newest[i] = b.blobs.versions[i][len(versions)].blobs
	if len(versions) == 0 || isRepeat {
		return
	}
	b.blobs.lastChange = max(b.blobs.lastChange, v.snapshot)
	if v.snapshot > h.oldest {
		l := h.log(v.snapshot)
		l.newBlobs = append(l.newBlobs, slot)
	} else {
		b.blobs.forget(i, h.oldest)
	}
}

// forget drops a slot's versions that later ones had replaced by a snapshot.
func (b *blockBlobs) forget(i int, oldest int64) {
	if keep := find(b.versions[i], oldest); keep > 0 {
		b.versions[i] = slices.Delete(b.versions[i], 0, keep)
	}
}
