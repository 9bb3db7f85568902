package interest

// query works out selected and edge from scratch. Without a view rule, it leaves the change in the workspace.
func (v *Viewer) query(w *workspace, ruled bool) {
	ix, before := v.index, v.view()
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
	v.judgeUndecided(before, w)

	// So far each entity was selected on its own. Keep only the roots, each with its family.
	w.masks = w.selected.drain(w.masks)
	if len(ix.families.naming) > 0 {
		for _, mask := range w.masks {
			ix.families.addFamilies(&w.selected, mask)
		}
		w.masks = w.selected.drain(w.masks)
	}
	if !ruled {
		w.setChange(before, w.masks)
	}
	v.selected = replace(v.selected, w.masks)
}

// sortByDistance selects a grid's entities that are well within its radius. It leaves undecided the others that are within reach.
func (v *Viewer) sortByDistance(g *grid, w *workspace) {
	inner := v.innerRadius(g)
	s := search{is3D: g.is3D, enough: inner * inner}
	for _, index := range g.withinReach(&g.members, &v.viewpoints, w) {
		s.position, s.nearest = g.entries[index].position, g.reach*g.reach
		v.viewpoints.run(&s)
		if s.nearest <= s.enough {
			w.selected.add(index)
		} else if s.nearest < g.reach*g.reach {
			w.undecided.add(index)
		}
	}
}

// withinReach is around, without the entities that one test shows to be out of reach.
func (g *grid) withinReach(b *buckets, vs *viewpoints, w *workspace) []uint32 {
	candidates := g.around(b, vs.points, w)
	if len(vs.points) != 1 {
		return candidates
	}
	x, y, z := vs.points[0][0], vs.points[0][1], vs.points[0][2]
	if !g.is3D {
		z = 0
	}
	// This loop does not branch on distance, which the processor would guess wrong for a third of them.
	entries, reach, n := g.entries, g.reach*g.reach, 0
	for _, index := range candidates {
		p := &entries[index].position
		dx, dy, dz := p[0]-x, p[1]-y, p[2]-z
		candidates[n] = index
		n += int(bit(dx*dx+dy*dy+dz*dz < reach))
	}
	return candidates[:n]
}

// judgeUndecided judges the undecided roots that nothing else has selected, and makes edge from them.
func (v *Viewer) judgeUndecided(before maskList, w *workspace) {
	w.masks = w.undecided.drain(w.masks)
	w.edge = w.edge[:0]
	for _, mask := range w.masks {
		for len(before) > 0 && before[0].Block < mask.Block {
			before = before[1:]
		}
		visible := uint64(0)
		if len(before) > 0 && before[0].Block == mask.Block {
			visible = before[0].Bits
		}
		mask.Bits &^= w.selected.blocks[mask.Block] | v.index.families.children.blocks[mask.Block]
		for index := range (maskList{mask}).all() {
			selected, due := v.judge(index, visible>>(index%64)&1 != 0)
			w.selected.addBits(mask.Block, bit(selected)<<(index%64))
			if due <= v.maxTravel {
				w.edge = append(w.edge, edgeEntity{index, due, selected})
			}
		}
	}
	v.edge = replace(v.edge, w.edge)
}
