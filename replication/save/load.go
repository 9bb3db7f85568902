package save

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

const (
	defaultMaxBytes = 1 << 30
	// Roughly the memory that an entity takes besides its values, for itself and for each component, and that a set of components takes.
	entityBytes, componentBytes, groupBytes = 640, 16, 4096
)

// Leftover is a saved value that has no place in this build.
type Leftover struct {
	// Entry is the entity that had it. It is nil for a resource or a local entity of which nothing is left, and for one that Convert has removed.
	Entry *donburi.Entry
	// Path is the component's name, and the way to the value inside it, such as "Body.Speed" or "Chest.Items[3].Weight".
	// The names are those in the save, also where [Options.Renamed] gives others. For an entity whose kind has gone it is "kind " and that kind's name.
	Path string
	// Value is a bool, int64, uint64, float64, string, []byte, donburi.Entity or ecs.NetID, or nil for a nil pointer. A struct is a
	// map[string]any. A slice or an array is an []any, and so is a map or one of its entries, with each key before its value.
	Value any
}

// Loss is saved values that have had no place, and that [Options.Convert] has not dealt with.
type Loss struct {
	// Path is a Leftover's, without indices or keys.
	Path  string
	Count int
}

// Load reads a save into a new server, before its first Update. It adds the entities to those that the world has, and sets the
// resources, the level and the tick. Values are matched by name; it returns those that it has lost, by ascending path.
//
// After an error the server and its world are as they were. The options may be nil.
func Load(srv *replication.Server, r io.Reader, opts *Options) ([]Loss, error) {
	opts = cmp.Or(opts, new(Options))
	switch {
	case srv == nil:
		return nil, errNilServer
	case r == nil:
		return nil, errors.New("the reader is nil; check the error of the call that should have opened the save")
	case opts.MaxBytes < 0:
		return nil, fmt.Errorf("Options.MaxBytes is %d; make it more, or 0 for the default", opts.MaxBytes)
	}
	l := &loader{server: srv, inst: plan.InstanceOf(srv), world: plan.Unwrap(srv)}
	if l.inst.Pass.Tick != 0 || l.world.LastPeerID != 0 || l.inst.Pace != nil || l.world.Playback != nil || l.world.Closed {
		return nil, errors.New("the server is in use already; call Load once, straight after NewServer")
	}
	if err := l.check(r, opts); err != nil {
		return nil, err
	}
	l.apply(opts)
	l.world.Hierarchy.AfterLoad()
	losses := l.convert(opts.Convert)
	l.disownLostKinds()
	return losses, nil
}

// loader is one call of Load. It reads the values twice: first to check them, and then into the world.
type loader struct {
	server *replication.Server
	inst   *plan.Instance
	world  *serverworld.World

	decoder
	header     *header
	components []*component // by the header's index; nil where this build has none
	rows       [][]row      // by group; once the entities have been created, each has the new one
	values     []byte       // the rest of the content
}

// check reads the whole file, and changes nothing.
func (l *loader) check(r io.Reader, opts *Options) error {
	catalog, err := newCatalog(l.inst.Plan, opts)
	if err != nil {
		return err
	}
	l.renamed = opts.Renamed
	l.limit = cmp.Or(opts.MaxBytes, defaultMaxBytes)
	l.data, err = readFile(r, l.limit)
	if err != nil {
		return err
	}
	l.memoryLeft = l.limit - int64(len(l.data))
	l.header = l.readHeader()
	if l.err == nil && l.header.Game != l.inst.Name {
		return fmt.Errorf("%w: it is of game %.60q, not of %q", ErrFormat, l.header.Game, l.inst.Name)
	}
	if l.err != nil {
		return l.err
	}
	for _, saved := range l.header.Components {
		c := cmp.Or(catalog.find(saved.Name), catalog.find(opts.Renamed[saved.Name]))
		if c != nil && c.resource != saved.Resource {
			c = nil
		}
		l.components = append(l.components, c)
	}
	l.readRows()
	l.values = l.data
	l.readValues(false)
	if len(l.data) > 0 {
		l.damaged("it goes on after its last value")
	}
	return l.err
}

func (l *loader) readRows() {
	replicated := 0
	for _, g := range l.header.Groups {
		size := uintptr(entityBytes)
		for _, i := range g.Components {
			if c := l.components[i]; c != nil {
				size += componentBytes + c.typ.Typ().Size()
			}
		}
		for _, t := range l.kindOf(g).ComponentsFor(plan.ServerRole, nil) {
			if t != plan.MetaType && !l.hasComponent(g, t) {
				size += componentBytes + t.Typ().Size()
			}
		}
		var rows []row
		l.reserve(1, groupBytes)
		l.reserve(g.Count, size)
		for len(rows) < g.Count && l.err == nil {
			r := row{entity: donburi.Entity(l.readUint(math.MaxUint64))}
			r.id = uint32(l.readUint(math.MaxUint32))
			r.owner = uint32(l.readUint(math.MaxUint32))
			r.spawnKey = uint32(l.readUint(math.MaxUint32))
			r.dormancy = plan.Dormancy(l.readUint(uint64(plan.WantsDormant)))
			rows = append(rows, r)
		}
		l.rows = append(l.rows, rows)
		if g.Replicated {
			replicated += len(rows)
		}
	}
	if replicated > snapshot.MaxEntities {
		l.damaged("it has more entities than a server can")
	}
}

// readValues reads the components of all entities, into the world or else into values that are thrown away.
func (l *loader) readValues(intoWorld bool) {
	for n := 0; n < len(l.rows) && l.err == nil; n++ {
		for _, i := range l.header.Groups[n].Components {
			l.readColumn(l.header.Components[i], l.components[i], l.rows[n], intoWorld)
		}
	}
}

func (l *loader) readColumn(saved savedComponent, c *component, rows []row, intoWorld bool) {
	name := step{name: saved.Name}
	if c == nil || len(rows) == 0 { // no memory has been reserved for a value of an empty group
		for i := 0; i < len(rows) && l.err == nil; i++ {
			l.entity = rows[i].entity
			l.readAt(name, saved.Type, nil, nil)
		}
		return
	}
	scratch := column.New(c.typ)
	for i := 0; i < len(rows) && l.err == nil; i++ {
		into := scratch
		l.entity = rows[i].entity
		if intoWorld {
			if e, ok := plan.Entry(l.inst.World, l.entity); ok && e.HasComponent(c.typ) { // the world's OnCreate may have changed it
				into = column.Get(e, c.typ)
			}
		}
		l.readAt(name, saved.Type, c.value, into)
	}
}

// apply puts a file that has been checked into the world.
func (l *loader) apply(opts *Options) {
	h := l.header
	l.world.StartAfter(h.Tick)
	if len(h.Level) > 0 {
		l.server.ChangeLevel(string(h.Level), plan.MetaType) // it keeps every entity
	}
	l.world.LastPeerID = h.LastPlayer
	var inGame []uint32
	for _, p := range h.Players {
		l.world.AddKey(serverworld.KeyedPlayer{ID: p.ID, Key: string(p.Key)})
		if p.InGame {
			inGame = append(inGame, p.ID)
		}
	}
	onAbsent := opts.OnAbsent
	l.world.Expect(inGame, func(p serverworld.KeyedPlayer) {
		if onAbsent != nil {
			onAbsent(ecs.PeerID(p.ID), p.Key)
		}
	})

	l.data, l.memoryLeft, l.leftovers = l.values, math.MaxInt64/2, nil
	l.entities, l.ids = map[uint64]donburi.Entity{}, map[uint64]ecs.NetID{}
	for n, g := range h.Groups {
		l.createGroup(g, l.rows[n])
	}
	l.entities[uint64(donburi.Null)], l.ids[0] = donburi.Null, 0
	l.readValues(true)
}

// kindOf returns a group's kind, which is the nameless one if this build has lost it.
func (l *loader) kindOf(g savedGroup) *plan.Kind {
	for _, name := range []string{g.Kind, l.renamed["kind "+g.Kind]} {
		if i := slices.IndexFunc(l.inst.Kinds, func(k *plan.Kind) bool { return k.Name == name }); i >= 0 {
			return l.inst.Kinds[i]
		}
	}
	return l.inst.Kinds[0]
}

func (l *loader) hasComponent(g savedGroup, t donburi.IComponentType) bool {
	return slices.ContainsFunc(g.Components, func(i int) bool { return l.components[i] != nil && l.components[i].typ == t })
}

// createGroup creates a group's entities, with default values, and puts them in their rows.
func (l *loader) createGroup(g savedGroup, rows []row) {
	kind := l.kindOf(g)
	var types []donburi.IComponentType
	var resource donburi.IComponentType
	for _, i := range g.Components {
		if c := l.components[i]; c != nil && c.resource {
			resource = c.typ
		} else if c != nil && !slices.Contains(types, c.typ) {
			types = append(types, c.typ)
		}
	}
	if kind.Tag != nil && resource == nil {
		types = append(types, kind.Tag)
	}
	lacks := l.lacksOf(g)
	lostResource := resource == nil && slices.ContainsFunc(g.Components, func(i int) bool { return l.header.Components[i].Resource })
	for i := range rows {
		var e *donburi.Entry
		switch r := &rows[i]; {
		case resource != nil:
			e = l.extendResource(resource, types)
		case len(types) == 0 && (lostResource || !g.Replicated):
			r.entity = donburi.Null
			continue
		default:
			e = l.create(g, types, lacks, r)
		}
		l.entities[uint64(rows[i].entity)], l.ids[uint64(rows[i].id)] = e.Entity(), ecs.ID(e)
		rows[i].entity = e.Entity()
		if kind.Name == "" && g.Kind != "" {
			l.leftovers = append(l.leftovers, leftover{e.Entity(), "kind " + g.Kind, "kind " + g.Kind, g.Kind})
		}
	}
}

// lacksOf lists, once each, the components that a group's entities have lost.
func (l *loader) lacksOf(g savedGroup) (lacks []donburi.IComponentType) {
	for _, i := range g.Lacks {
		if c := l.components[i]; c != nil && !c.resource && !slices.Contains(lacks, c.typ) {
			lacks = append(lacks, c.typ)
		}
	}
	return lacks
}

// extendResource returns a resource's entity, with the components that the game had added to it.
func (l *loader) extendResource(resource donburi.IComponentType, types []donburi.IComponentType) *donburi.Entry {
	e := plan.ResourceEntry(l.inst.World, resource)
	for _, t := range types {
		if t != plan.LocalType { // the declaration says whether a resource is replicated
			l.inst.ReserveArchetypes()
			e.AddComponent(t)
		}
	}
	return e
}

func (l *loader) create(g savedGroup, types, lacks []donburi.IComponentType, r *row) *donburi.Entry {
	l.inst.ReserveArchetypes()
	if !g.Replicated || slices.Contains(types, donburi.IComponentType(plan.LocalType)) {
		return l.inst.World.Entry(l.inst.World.Create(types...))
	}
	e := l.world.Spawn(types, r.owner, r.spawnKey)
	if r.dormancy != plan.AsKind {
		plan.MetaOf(e).Dormancy = r.dormancy
	}
	for _, t := range lacks {
		l.inst.ReserveArchetypes()
		e.RemoveComponent(t)
	}
	return e
}

// convert gives the game the leftovers, and counts those that it does not deal with.
func (l *loader) convert(convert func(Leftover) bool) (losses []Loss) {
	counts := map[string]int{}
	for _, left := range l.leftovers {
		e, _ := plan.Entry(l.inst.World, left.entity)
		if convert == nil || !convert(Leftover{e, left.path, left.value}) {
			counts[left.what]++
		}
	}
	for _, path := range slices.Sorted(maps.Keys(counts)) {
		losses = append(losses, Loss{path, counts[path]})
	}
	return losses
}

// disownLostKinds takes the owner from each entity that has lost a kind with OutlivesOwner. It would otherwise be despawned with that owner.
func (l *loader) disownLostKinds() {
	for n, g := range l.header.Groups {
		for i := 0; i < len(l.rows[n]) && g.OutlivesOwner && l.kindOf(g).Name == ""; i++ {
			e, ok := plan.Entry(l.inst.World, l.rows[n][i].entity)
			if ok && g.Replicated && l.inst.KindOf(e.Archetype().ComponentTypes()).Name == "" {
				ecs.SetOwner(e, ecs.Nobody)
			}
		}
	}
}
