package mixed

import (
	"slices"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/filter"

	"github.com/oyako-net/oyako/bench/internal/crowd"
)

// diffServer finds what has changed in a world since the tick before. It reads every entity, as Oyako does.
type diffServer struct {
	world   donburi.World
	message Message
	removed []uint32 // since the last message

	walkers, names, bodies, shots, props, chests *donburi.Query

	// What was last sent, by donburi id. Donburi reuses ids, so they stay within the size of the world.
	lastWalker [size + 1]crowd.Row
	lastName   [size + 1]NameRow
	lastBody   [size + 1]BodyRow
	lastShot   [size + 1]ShotRow
	lastProp   [size + 1]PropRow
	lastChest  [size + 1]ChestRow
	lastMarked [size + 1]bool
}

func newDiffServer(world donburi.World) *diffServer {
	query := func(archetype []donburi.IComponentType) *donburi.Query {
		return donburi.NewQuery(filter.Contains(archetype...))
	}
	s := &diffServer{
		world: world, walkers: crowd.NewQuery(), names: query(namedComponents), bodies: query(bodyComponents),
		shots: query(shotComponents), props: query(propComponents), chests: query(chestComponents),
	}
	world.OnRemove(func(_ donburi.World, e donburi.Entity) { s.removed = append(s.removed, uint32(e.Id())) })
	return s
}

// changes returns this tick's message, which is valid until the next call.
func (s *diffServer) changes() *Message {
	m := &s.message
	*m = Message{m.Despawned[:0], m.Walkers[:0], m.Bodies[:0], m.Shots[:0], m.Props[:0], m.Chests[:0], m.Names[:0], m.Toggled[:0]}
	s.addDespawns()
	s.addWalkers()
	s.addBodies()
	s.addShots()
	s.addProps()
	s.addChests()
	s.addNames()
	return m
}

// addDespawns lists the shots that have died. Nothing else does.
func (s *diffServer) addDespawns() {
	for _, id := range s.removed {
		s.message.Despawned = append(s.message.Despawned, id)
		s.lastShot[id] = ShotRow{}
	}
	s.removed = s.removed[:0]
}

func (s *diffServer) addWalkers() {
	for e := range s.walkers.Iter(s.world) {
		if row := crowd.ReadRow(e); row != s.lastWalker[row.ID] {
			s.lastWalker[row.ID] = row
			s.message.Walkers = append(s.message.Walkers, row)
		}
		s.addTag(e)
	}
}

func (s *diffServer) addNames() {
	for e := range s.names.Iter(s.world) {
		row := NameRow{uint32(e.Id()), uint32(target.Get(e).Entity.Id()), name.Get(e).Text}
		if row != s.lastName[row.ID] {
			s.lastName[row.ID] = row
			s.message.Names = append(s.message.Names, row)
		}
	}
}

func (s *diffServer) addBodies() {
	for e := range s.bodies.Iter(s.world) {
		at, q := &place.Get(e).At, &rotation.Get(e).Quat
		row := BodyRow{uint32(e.Id()), at.X, at.Y, at.Z, q.X, q.Y, q.Z, q.W}
		if row != s.lastBody[row.ID] {
			s.lastBody[row.ID] = row
			s.message.Bodies = append(s.message.Bodies, row)
		}
		s.addTag(e)
	}
}

func (s *diffServer) addShots() {
	for e := range s.shots.Iter(s.world) {
		p, v := crowd.Position.Get(e), crowd.Velocity.Get(e)
		row := ShotRow{uint32(e.Id()), p.X, p.Y, v.X, v.Y, shot.Get(e).Damage}
		if row != s.lastShot[row.ID] {
			s.lastShot[row.ID] = row
			s.message.Shots = append(s.message.Shots, row)
		}
	}
}

func (s *diffServer) addProps() {
	for e := range s.props.Iter(s.world) {
		p := crowd.Position.Get(e)
		row := PropRow{uint32(e.Id()), p.X, p.Y, crowd.Heading.Get(e).Angle, prop.Get(e).Model}
		if row != s.lastProp[row.ID] {
			s.lastProp[row.ID] = row
			s.message.Props = append(s.message.Props, row)
		}
		s.addTag(e)
	}
}

func (s *diffServer) addChests() {
	for e := range s.chests.Iter(s.world) {
		p, items, last := crowd.Position.Get(e), chest.Get(e).Items, &s.lastChest[e.Id()]
		if p.X != last.X || p.Y != last.Y || !slices.Equal(items, last.Items) {
			*last = ChestRow{uint32(e.Id()), p.X, p.Y, append(last.Items[:0], items...)}
			s.message.Chests = append(s.message.Chests, *last)
		}
		s.addTag(e)
	}
}

func (s *diffServer) addTag(e *donburi.Entry) {
	if has := e.HasComponent(marked); has != s.lastMarked[e.Id()] {
		s.lastMarked[e.Id()] = has
		s.message.Toggled = append(s.message.Toggled, uint32(e.Id()))
	}
}
