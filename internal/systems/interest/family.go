package interest

import (
	"iter"
	"slices"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// maxDepth is the length at which a chain of parents is taken for a cycle, and ignored.
const maxDepth = 64

// families says who descends from whom. It is worked out again only in a snapshot in which that may have changed.
type families struct {
	links    []familyLink // by index
	naming   maskList     // the entities that name a parent
	children indexSet     // those of them that have a root
	roots    indexSet     // those roots
	scratch  maskList

	stale      bool
	unresolved bool  // some parent is not in the index, and may yet come
	linkedAt   int64 // the snapshot in which it was last worked out
}

// familyLink is one entity's place in a family.
type familyLink struct {
	parentReference
	root      uint32 // a child's topmost ancestor
	knownRoot uint32 // the same, but by the parents that are not secret
	next      uint32 // one more than the index of the next entity in its family, or 0
	wasChild  bool   // when the families were last worked out
	hasGlobal bool   // a root has a descendant with systems.Global
}

// parentReference is the parent that an entity names.
type parentReference struct {
	parent donburi.Entity
	secret bool // see parentSource
}

func (f *families) grow(limit int) {
	f.links = extend(f.links, limit)
	f.children.grow(limit)
	f.roots.grow(limit)
}

// rootOf returns an entity's topmost ancestor, or the entity itself.
func (f *families) rootOf(index uint32) uint32 {
	if f.children.has(index) {
		return f.links[index].root
	}
	return index
}

// descendants yields the rest of a root's family.
func (f *families) descendants(root uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if !f.roots.has(root) {
			return
		}
		next := f.links[root].next
		for next != 0 && yield(next-1) {
			next = f.links[next-1].next
		}
	}
}

// addFamilies adds some entities to a set, except the children among them. Each of the others brings its descendants.
func (f *families) addFamilies(set *indexSet, mask plan.VisibleMask) {
	set.addBits(mask.Block, mask.Bits&^f.children.blocks[mask.Block])
	mask.Bits &= f.roots.blocks[mask.Block]
	for root := range (maskList{mask}).all() {
		for index := range f.descendants(root) {
			set.add(index)
		}
	}
}

// noteNewClass notes that an entity is new, has gone, or has other components.
func (f *families) noteNewClass(index uint32) {
	f.stale = f.stale || f.unresolved || f.roots.has(index) || f.links[index].parent != donburi.Null
}

// readParents takes each entity's parent from the first of its components that names one.
func (ix *Index) readParents(c *class, archetype, from int, indices []uint32) {
	var references [MaxRead]parentReference
	for _, p := range c.parents {
		for i, value := range column.Read(ix.inst.World, p.Type, archetype, from, ix.values[:len(indices)]) {
			if parent := p.Parent(value); parent != donburi.Null && references[i].parent == donburi.Null {
				references[i] = parentReference{parent, p.secret}
			}
		}
	}
	for i, index := range indices {
		ix.setParent(index, references[i])
	}
}

func (ix *Index) setParent(index uint32, reference parentReference) {
	f := &ix.families
	if f.links[index].parentReference == reference {
		return
	}
	f.links[index].parentReference, f.links[index].wasChild = reference, false
	f.naming.set(index, reference.parent != donburi.Null)
	f.stale = true
	ix.changed.add(index)
}

// linkFamilies finds each child's root, and adds the child to the list that starts at the root's next.
func (ix *Index) linkFamilies() {
	f := &ix.families
	if !f.stale {
		return
	}
	f.stale, f.unresolved, f.linkedAt = false, false, ix.snapshot
	ix.unlinkFamilies()
	for index := range f.naming.all() {
		child := &f.links[index]
		root, knownRoot := ix.findRoot(index)
		isChild := root != index
		if isChild != child.wasChild || isChild && root != child.root {
			ix.changed.add(index)
		}
		child.root, child.knownRoot, child.wasChild = root, knownRoot, isChild
		if !isChild {
			continue
		}
		f.children.add(index)
		f.roots.add(root)
		child.next, f.links[root].next = f.links[root].next, index+1
		if ix.class(index).global {
			f.links[root].hasGlobal = true
			ix.changed.add(root)
		}
	}
}

func (ix *Index) unlinkFamilies() {
	f := &ix.families
	for _, set := range [...]*indexSet{&f.children, &f.roots} {
		f.scratch = set.drain(f.scratch)
		for index := range f.scratch.all() {
			if f.links[index].hasGlobal {
				ix.changed.add(index)
			}
			f.links[index].next, f.links[index].hasGlobal = 0, false
		}
	}
}

// findRoot returns a familyLink's two roots. Both are the entity itself if its parents lead into a cycle.
func (ix *Index) findRoot(index uint32) (root, knownRoot uint32) {
	f := &ix.families
	root, knownRoot = index, index
	for range maxDepth {
		link := &f.links[root]
		parent, ok := ix.indexOf(link.parent)
		if !ok {
			f.unresolved = f.unresolved || link.parent != donburi.Null
			return root, knownRoot
		}
		if knownRoot == root && !link.secret {
			knownRoot = parent
		}
		root = parent
	}
	return index, index
}

// isParentSecret reports whether the field by which a component names a parent is kept from the owner or from the others.
func isParentSecret(spec *plan.ComponentSpec) bool {
	name := strings.TrimSuffix(spec.Name+"."+spec.ParentField, ".")
	isSentToAll := func(f schema.Field) bool { return f.Name == name && f.Audience == schema.Everyone }
	return spec.Audience != schema.Everyone || !slices.ContainsFunc(spec.Lossless.Fields(), isSentToAll)
}

// FamiliesAtRest reports whether EachDescendant gives what it would have given in each of the two snapshots before.
func (ix *Index) FamiliesAtRest() bool { return ix.snapshot > ix.families.linkedAt+1 }

// EachDescendant visits, by index, each entity that has a parent, with its root. It leaves out
// the links that some player is not sent, so that clients may be told of the result.
func (ix *Index) EachDescendant(visit func(index, root uint32)) {
	for index := range ix.families.naming.all() {
		if root := ix.families.links[index].knownRoot; root != index {
			visit(index, root)
		}
	}
}
