package mixed

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

// diffClient puts a diffServer's messages into a world of its own.
type diffClient struct {
	world  donburi.World
	copies [size + 1]*donburi.Entry // by the server's donburi id
}

func newDiffClient() *diffClient { return &diffClient{world: ecs.NewWorld()} }

func (c *diffClient) apply(m *Message) {
	for _, id := range m.Despawned {
		c.copies[id].Remove()
		c.copies[id] = nil
	}
	for i := range m.Walkers {
		row := &m.Walkers[i]
		crowd.WriteRow(c.entry(row.ID, crowd.Components), row)
	}
	for i := range m.Bodies {
		row := &m.Bodies[i]
		e := c.entry(row.ID, bodyComponents)
		place.Get(e).At = components.Vec3{X: row.X, Y: row.Y, Z: row.Z}
		rotation.Get(e).Quat = components.Quat{X: row.QX, Y: row.QY, Z: row.QZ, W: row.QW}
	}
	for i := range m.Shots {
		row := &m.Shots[i]
		e := c.entry(row.ID, shotComponents)
		*crowd.Position.Get(e) = crowd.PositionData{X: row.X, Y: row.Y}
		*crowd.Velocity.Get(e) = crowd.VelocityData{X: row.VX, Y: row.VY}
		shot.Get(e).Damage = row.Damage
	}
	for _, row := range m.Props {
		e := c.entry(row.ID, propComponents)
		*crowd.Position.Get(e) = crowd.PositionData{X: row.X, Y: row.Y}
		crowd.Heading.Get(e).Angle = row.Heading
		prop.Get(e).Model = row.Model
	}
	for _, row := range m.Chests {
		e := c.entry(row.ID, chestComponents)
		*crowd.Position.Get(e) = crowd.PositionData{X: row.X, Y: row.Y}
		chest.Get(e).Items = append(chest.Get(e).Items[:0], row.Items...)
	}
	for _, row := range m.Names {
		c.setName(row)
	}
	for _, id := range m.Toggled {
		toggleTag(c.copies[id])
	}
}

// entry returns the copy of one of the server's entities. It spawns one that is new.
func (c *diffClient) entry(id uint32, archetype []donburi.IComponentType) *donburi.Entry {
	if c.copies[id] == nil {
		c.copies[id] = c.world.Entry(c.world.Create(archetype...))
	}
	return c.copies[id]
}

func (c *diffClient) setName(row NameRow) {
	e := c.copies[row.ID]
	if !e.HasComponent(name) {
		e.AddComponent(name)
		e.AddComponent(target)
	}
	name.Get(e).Text = row.Name
	target.Get(e).Entity = c.copies[row.Target].Entity()
}

func (c *diffClient) find(k key) *donburi.Entry { return c.copies[k.entity.Id()] }
