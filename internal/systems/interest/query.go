package interest

// query works out selected and edge from scratch. Without a view rule, it leaves the change in the workspace.
func (v *Viewer) query(w *workspace, ruled bool) {
	ix := v.index
	w.before.addAll(v.view())
	v.ruled, v.travel = ruled, 0
	w.selected.addAll(ix.unfiltered)
	for _, number := range v.groups {
		w.selected.addAll(ix.groups.all[number].members)
	}
	for i := 0; i < len(v.required) && !ruled; i++ {
		w.selected.add(v.required[i])
	}
	for _, g := range ix.grids {
		v.sortByDistance(g, w)
	}
	v.judgeUndecided(w)

	// So far each entity was selected on its own. Keep only the roots, each with its family.
	w.masks = w.selected.drain(w.masks)
	if len(ix.families.naming) > 0 {
		for _, mask := range w.masks {
			ix.families.addFamilies(&w.selected, mask)
		}
		w.masks = w.selected.drain(w.masks)
	}
	w.entered = w.before.appendMissing(w.entered[:0], w.masks)
	w.before.removeAll(w.masks)
	w.left = w.before.drain(w.left)
	v.selected = replace(v.selected, w.masks)
}

// sortByDistance selects a grid's entities that are well within its radius. It leaves undecided the others that are within reach.
func (v *Viewer) sortByDistance(g *grid, w *workspace) {
	inner := v.innerRadius(g)
	sets := [2]*indexSet{&w.undecided, &w.selected}
	indices, distances := v.withinReach(g, &g.members, w)
	for i, index := range indices {
		sets[bit(distances[i] <= inner*inner)].add(index)
	}
}

// withinReach returns those entities in some of a grid's buckets that are within reach, with what measure says of each.
func (v *Viewer) withinReach(g *grid, b *buckets, w *workspace) (indices []uint32, distances []float32) {
	indices = g.around(b, v.viewpoints.points, w)
	distances = v.measure(g, indices, w)
	// This loop does not branch on distance, which the processor would guess wrong for a third of them.
	reach, n := g.reach*g.reach, 0
	for i, squared := range distances {
		indices[n], distances[n] = indices[i], squared
		n += int(bit(squared < reach))
	}
	return indices[:n], distances[:n]
}

// judgeUndecided judges the undecided roots that nothing else has selected, and makes edge from them.
func (v *Viewer) judgeUndecided(w *workspace) {
	w.masks = w.undecided.drain(w.masks)
	w.indices, w.verdicts = w.indices[:0], w.verdicts[:0]
	for _, mask := range w.masks {
		mask.Bits &^= w.selected.blocks[mask.Block] | v.index.families.children.blocks[mask.Block]
		for index := range (maskList{mask}).all() {
			w.toJudge(index, w.before.has(index))
		}
	}
	v.judge(w)
	w.edge = w.edge[:0]
	for i, index := range w.indices {
		verdict := &w.verdicts[i]
		w.selected.addBits(int(index/64), bit(verdict.selected)<<(index%64))
		w.edge = v.appendIfAtEdge(w.edge, index, verdict)
	}
	v.edge = replace(v.edge, w.edge)
}
