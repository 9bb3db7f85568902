package serverworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// chunk is how many entities are quantized in one go: few enough that their rows stay in the nearest cache.
const chunk = 64

// table is what an archetype is to replication.
type table struct {
	adoptable  bool // its entities are to be replicated, and have no Meta yet
	kind       *plan.Kind
	shapes     [plan.ServerRole]*snapshot.Shape // by role; nil unless its entities are replicated
	stepped    []*plan.ComponentSpec            // those with a step function
	references []reference
	// plain says that an observer's row is numbers alone, and that nothing else is kept of it.
	plain bool
}

func (s *World) table(archetype int) *table {
	for i := len(s.tables); i <= archetype; i++ {
		s.tables = append(s.tables, s.newTable(s.inst.World.Archetypes()[i].ComponentTypes()))
	}
	return s.tables[archetype]
}

func (s *World) newTable(types []donburi.IComponentType) *table {
	if !s.replicable(types) {
		return &table{}
	}
	if !slices.Contains(types, donburi.IComponentType(plan.MetaType)) {
		return &table{adoptable: true}
	}
	t := &table{kind: s.inst.KindOf(types)}
	var components []int
	for _, c := range types {
		if component := s.inst.Lookup(c).Component; component != nil {
			components = append(components, component.Index)
		}
	}
	slices.Sort(components)
	for _, c := range components {
		if p := t.kind.Specs[c]; p.Simulate != nil {
			t.stepped = append(t.stepped, p)
		}
		t.references = appendReferences(t.references, t.kind.Specs[c])
	}
	for role := range t.shapes {
		t.shapes[role] = s.shapes.Get(t.kind, plan.Role(role), components)
	}
	seen := t.shapes[plan.Observer]
	t.plain = len(seen.Row.Blobs) == 0 && !seen.DeadReckoned && !seen.LagCompensated && !t.kind.Reliable &&
		!slices.ContainsFunc(seen.Members, func(m plan.Member) bool { return m.SendEvery > 0 })
	return t
}

// Capture takes the next snapshot.
func (s *World) Capture() {
	s.Adopt()
	s.busy = true
	s.Store.Begin(s.inst.LastSnapshotAt(s.inst.Pass.Tick))
	for _, e := range s.teleported {
		s.Store.Teleport(plan.Index(e.id))
	}
	for i, a := range s.inst.World.Archetypes() {
		if a.Count() == 0 || s.table(i).kind == nil {
			continue
		}
		for from := 0; from < a.Count(); from += chunk {
			s.captureChunk(s.tables[i], i, from, a.Entities()[from:min(from+chunk, a.Count())])
		}
	}
	for _, e := range s.teleported {
		e.teleported = false
	}
	s.Store.End()
	s.teleported, s.busy = s.teleported[:0], false
}

func resize(row *delta.Row, c *plan.Columns) delta.Row {
	row.Lanes = slices.Grow(row.Lanes[:0], len(c.Lanes))[:len(c.Lanes)]
	row.Blobs = slices.Grow(row.Blobs[:0], len(c.Blobs))[:len(c.Blobs)]
	return *row
}

// paddedRows returns room for a chunk of rows, whose padding is zero.
func (s *World) paddedRows(shape *snapshot.Shape) delta.Row {
	if n := chunk * shape.Format.Stride(); s.rowsFor != shape {
		s.rowsFor, s.rows.Lanes = shape, slices.Grow(s.rows.Lanes[:0], n)[:n]
		s.rows.Blobs = slices.Grow(s.rows.Blobs[:0], len(shape.Row.Blobs))[:len(shape.Row.Blobs)]
		clear(s.rows.Lanes)
	}
	return s.rows
}

func (s *World) captureChunk(t *table, archetype, from int, entities []donburi.Entity) {
	w, shape := s.inst.World, t.shapes[plan.Observer]
	stride, rows := shape.Format.Stride(), s.paddedRows(shape)
	for i := range shape.Members {
		if m := &shape.Members[i]; m.Usage == plan.Received && m.Simulate == nil && len(m.Schema.Lanes()) > 0 {
			m.Schema.CaptureLanes(&s.Env, column.Read(w, m.Type, archetype, from, s.pointers[:len(entities)]), rows.Lanes[m.Lane:], stride)
		}
	}
	for i, pointer := range column.Read(w, plan.MetaType, archetype, from, s.pointers[:len(entities)]) {
		m := schema.As[plan.Meta](pointer)
		if m.ID == 0 || m.Instance != s.inst || m.Kind != t.kind {
			if !s.renew(w.Entry(entities[i]), m, t.kind) {
				continue
			}
		}
		index := plan.Index(m.ID)
		if t.plain {
			s.Store.RecordPadded(index, m.Owner, shape, delta.VectorAt(rows.Lanes[i*stride:]))
		} else {
			row := delta.Row{Lanes: rows.Lanes[i*stride:][:len(shape.Row.Lanes)], Blobs: rows.Blobs}
			s.complete(s.entities[index], shape, row)
			s.Store.Record(index, m.Owner, shape, row)
		}
		if m.Owner != 0 {
			if owner := s.clients[m.Owner]; owner != nil {
				s.captureOwned(s.entities[index], t.shapes[plan.Owner], owner.Uplink)
			} else {
				s.Orphans = true
			}
		}
	}
}

// renew mends the Meta of an entity that has changed its kind, or that this server has not registered.
func (s *World) renew(e *donburi.Entry, m *plan.Meta, kind *plan.Kind) bool {
	if m.Instance != s.inst {
		*m = plan.Meta{}
	}
	if m.Kind = kind; m.ID == 0 {
		s.register(e, m)
	}
	return m.ID != 0
}

// seed starts a row's blobs as the last snapshot's, so that capturing unchanged ones allocates nothing.
func (s *World) seed(e *entity, shape *snapshot.Shape, row delta.Row) {
	if len(row.Blobs) > 0 {
		last, _ := s.Store.Last(plan.Index(e.id), shape)
		clear(row.Blobs[copy(row.Blobs, last.Blobs):])
	}
}

// complete adds to an observer's row what does not go by columns, and keeps what else is kept of it.
func (s *World) complete(e *entity, shape *snapshot.Shape, row delta.Row) {
	s.seed(e, shape, row)
	for i := range shape.Members {
		if m := &shape.Members[i]; m.Simulate != nil {
			s.anchor(e, m, row)
		} else if last, ok := s.heldBack(e, shape, m); ok {
			m.RowIn(row).Set(m.RowIn(last))
		} else if m.Usage == plan.Received && len(m.Schema.BlobLimits()) > 0 {
			m.Schema.CaptureBlobs(&s.Env, m.ValueIn(e.entry), m.RowIn(row).Blobs)
		}
	}
	if e.owner = e.meta.Owner; shape.Kind.Reliable {
		s.keepWhole(e, shape, row)
	}
	if shape.LagCompensated {
		s.keepPast(e, shape, row)
	}
}

// heldBack returns an entity's last row if a member with a send rate is not due. Entities take turns, to spread the bytes.
// A handover makes it due, since the former owner has had every value and is now an observer.
func (s *World) heldBack(e *entity, shape *snapshot.Shape, m *plan.Member) (delta.Row, bool) {
	index := plan.Index(e.id)
	if m.SendEvery == 0 || e.owner != e.meta.Owner || (s.Store.Taken()+int64(index))%m.SendEvery == 0 {
		return delta.Row{}, false
	}
	return s.Store.Last(index, shape)
}

func (s *World) reckoner(e *entity, p *plan.ComponentSpec) *deadreckon.DeadReckoner {
	i := slices.IndexFunc(e.reckoners, func(shadow *deadreckon.DeadReckoner) bool { return shadow.Spec() == p })
	if i < 0 {
		i, e.reckoners = len(e.reckoners), append(e.reckoners, deadreckon.New(s.inst.Plan, &s.Env, p))
	}
	return e.reckoners[i]
}

func (s *World) anchor(e *entity, m *plan.Member, row delta.Row) {
	s.reckoner(e, m.ComponentSpec).WriteAnchor(m, row, m.ValueIn(e.entry), s.inst.Pass.Tick)
}

func (s *World) keepWhole(e *entity, shape *snapshot.Shape, row delta.Row) {
	if e.full == nil || e.full.Shape != shape {
		e.full = &snapshot.FullEntity{Row: shape.Format.NewRow()}
		if shape.InitialFormat != nil {
			e.full.Initial = shape.InitialFormat.NewRow()
			e.full.Initial.Set(s.captureInitial(plan.Index(e.id), shape))
		}
	}
	e.full.Header = snapshot.Header{ID: e.id, Owner: e.meta.Owner, SpawnKey: e.meta.SpawnKey, Shape: shape}
	e.full.Row.Set(row)
}

// keepPast gives an entity's past the row that an observer gets.
func (s *World) keepPast(e *entity, shape *snapshot.Shape, row delta.Row) {
	if e.rewind == nil {
		e.rewind = s.sampler.NewRewindHistory()
	}
	if shape.DeadReckoned {
		shown := resize(&s.row, &shape.Row)
		shown.Set(row)
		for i := range shape.Members {
			if m := &shape.Members[i]; m.Simulate != nil {
				s.reckoner(e, m.ComponentSpec).Capture(m, shown)
			}
		}
		row = shown
	}
	e.rewind.Add(interp.Sample{Layout: &shape.Layout, Row: row, Tick: float64(s.inst.Pass.Tick), Teleported: e.teleported})
}

func (s *World) captureOwned(e *entity, shape *snapshot.Shape, inbox *uplink.Receiver) {
	index, row := plan.Index(e.id), resize(&s.row, &shape.Row)
	s.seed(e, shape, row)
	for i := range shape.Members {
		switch m := &shape.Members[i]; {
		case m.Simulate != nil:
			s.anchor(e, m, row)
		case m.Usage == plan.Received:
			m.Schema.Capture(&s.Env, m.ValueIn(e.entry), m.RowIn(row))
		case m.Usage != plan.InitialOnly:
			stream := inbox.Open(index, e.entity, e.meta, m.ComponentSpec, &e.epochs)
			stream.DetectOverrule()
			if row.Lanes[m.StampLane] = stream.Epoch; m.Usage == plan.OwnerWritten {
				m.RowIn(row).Set(stream.EpochRow)
			}
		}
	}
	s.Store.Record(index, e.meta.Owner, shape, row)
}

func (s *World) captureInitial(index uint32, shape *snapshot.Shape) delta.Row {
	e, row := s.entities[index], resize(&s.initial, &shape.Initial)
	clear(row.Blobs)
	for i := range shape.Members {
		// A game's rule of sight, which runs between capturing and sending, may have changed the world.
		if m := &shape.Members[i]; m.Usage == plan.InitialOnly && s.inst.World.Valid(e.entity) && e.entry.HasComponent(m.Type) {
			m.Schema.Capture(&s.Env, m.ValueIn(e.entry), m.RowIn(row))
		}
	}
	return row
}
