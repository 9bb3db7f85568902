package snapshot

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file tells clients of families, so that they can show each whole. In a game that has
// systems.Parent, every record without a baseline has, after its header,
//
//	linked  1; nothing follows a 0
//	root    1; after a 0, the id of its root
//	others  after a 1, how many other members there are, less one, and their ids by ascending index
//
// An id is its index's distance from the one before, and its generation. When a family changes, the
// members that have come or gone are sent without a baseline again. Its root may be large, so that sends only its list: see FamilyUpdates.

// maxDescendants bounds a root's list. Further descendants are sent as if they had no parent.
const maxDescendants = 256

// Family is an entity's place in a family. The zero value is for an entity that has none.
type Family struct {
	Root        uint32   // an id; its own if it is the root
	Descendants []uint32 // ids, by ascending index; only a root has any
}

// familyLink is a child as the last snapshot had it.
type familyLink struct {
	id, root uint32
	seenAt   int64 // the snapshot in which Link last named it
}

// families is a store's record of who is in which family.
type families struct {
	links       []familyLink        // by the child's index; zero for any other entity
	children    []uint32            // the indices that have a link
	descendants map[uint32][]uint32 // by the root's id
	changed     []uint32            // the ids of the roots whose lists have changed in the newest snapshot, and that are not new in it
}

// Link says that an entity descends from a root in the newest snapshot. Both are given by index.
// Call it for each such entity after End, and then EndLinks, before any sender advances.
func (s *Store) Link(index, rootIndex uint32) {
	f := &s.families
	if missing := int(index) + 1 - len(f.links); missing > 0 {
		f.links = append(f.links, make([]familyLink, missing)...)
	}
	link, root := &f.links[index], s.idAt(rootIndex)
	if link.root == root {
		link.seenAt = s.now
		return
	}
	if len(f.descendants[root]) == maxDescendants {
		return
	}
	if link.root == 0 {
		f.children = append(f.children, index)
	} else {
		s.unlink(link)
	}
	*link = familyLink{s.idAt(index), root, s.now}
	at, _ := slices.BinarySearchFunc(f.descendants[root], index, func(id, index uint32) int { return int(plan.Index(id)) - int(index) })
	f.descendants[root] = slices.Insert(f.descendants[root], at, link.id)
	s.announceFamily(link.id)
	s.noteListChanged(root)
}

// EndLinks takes out of their families the entities that Link has not named in this snapshot.
func (s *Store) EndLinks() {
	f := &s.families
	f.children = slices.DeleteFunc(f.children, func(index uint32) bool {
		stale := f.links[index].seenAt != s.now
		if stale {
			s.unlink(&f.links[index])
		}
		return stale
	})
	slices.Sort(f.changed)
	f.changed = slices.Compact(f.changed)
}

func (s *Store) unlink(link *familyLink) {
	f := &s.families
	f.descendants[link.root] = slices.DeleteFunc(f.descendants[link.root], func(id uint32) bool { return id == link.id })
	if len(f.descendants[link.root]) == 0 {
		delete(f.descendants, link.root)
	}
	s.announceFamily(link.id)
	s.noteListChanged(link.root)
	*link = familyLink{}
}

// announceFamily is Restart for an entity, unless that has despawned.
func (s *Store) announceFamily(id uint32) {
	if s.Has(id) {
		s.Restart(plan.Index(id))
	}
}

// noteListChanged has a root's list sent, unless the root has despawned, or goes to everyone without a baseline anyway.
func (s *Store) noteListChanged(root uint32) {
	index := int(plan.Index(root))
	b, i := s.locate(plan.Index(root))
	isNew := hasSlot(s.reset[plan.Observer], index) && (b.owners[i] == 0 || hasSlot(s.reset[plan.Owner], index))
	if s.Has(root) && !isNew {
		s.families.changed = append(s.families.changed, root)
	}
}

// FamilyUpdates calls send with each list of descendants that the client lacks. Call it after each Advance.
// A list waits until the client has acknowledged its root, and for as long as send reports false.
func (s *Sender) FamilyUpdates(send func(root uint32, descendants []uint32) bool) {
	f := &s.store.families
	if len(f.changed) == 0 && len(s.staleFamilies) == 0 {
		return
	}
	s.staleFamilies = append(s.staleFamilies, f.changed...)
	slices.Sort(s.staleFamilies)
	s.staleFamilies = slices.DeleteFunc(slices.Compact(s.staleFamilies), func(root uint32) bool {
		status, family := s.Status(root), f.of(root)
		isChildNow := family.Root != 0 && family.Root != root // its own record says so
		return !status.Visible || isChildNow || status.Acked && send(root, family.Descendants)
	})
}

// of returns the family of a live entity.
func (f *families) of(id uint32) Family {
	if index := int(plan.Index(id)); index < len(f.links) && f.links[index].root != 0 {
		return Family{Root: f.links[index].root}
	}
	if descendants := f.descendants[id]; len(descendants) > 0 {
		return Family{id, descendants}
	}
	return Family{}
}

func (f Family) write(w *bitio.Writer) {
	if !w.Bool(f.Root != 0) {
		return
	}
	if !w.Bool(len(f.Descendants) > 0) {
		writeID(w, f.Root, 0)
		return
	}
	w.Uint(uint64(len(f.Descendants) - 1))
	last := uint32(0)
	for _, id := range f.Descendants {
		writeID(w, id, last)
		last = id
	}
}

// readFamily reads what Family.write wrote for the entity with an id.
func readFamily(r *bitio.Reader, id uint32) Family {
	if !r.Bool() {
		return Family{}
	}
	if !r.Bool() {
		return Family{Root: readID(r, 0)}
	}
	f := Family{id, make([]uint32, r.Below(maxDescendants)+1)}
	last := uint32(0)
	for i := range f.Descendants {
		last = readID(r, last)
		f.Descendants[i] = last
	}
	return f
}

func writeID(w *bitio.Writer, id, last uint32) {
	w.Uint(uint64(plan.Index(id) - plan.Index(last)))
	w.Uint(uint64(id>>indexBits - 1))
}

func readID(r *bitio.Reader, last uint32) uint32 {
	index := plan.Index(last) + uint32(r.Below(MaxEntities-int(plan.Index(last))))
	generation := uint32(r.Below(generations-1)) + 1
	return generation<<indexBits | index
}
