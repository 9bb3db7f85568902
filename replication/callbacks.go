package replication

import (
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// OnJoin adds a callback for when the server has admitted this player.
func (c *Client) OnJoin(f func(ecs.PeerID)) { c.inner.OnJoin = append(c.inner.OnJoin, f) }

// OnLevel adds a callback for each change of level, and for the level at joining if it has a name.
// The old level's entities have gone by then, and none of the new one's has come.
func (c *Client) OnLevel(f func(name string)) { c.inner.OnLevel = append(c.inner.OnLevel, f) }

// OnSpawn adds a callback for each replicated entity that has entered the world, with its first values.
func (c *Client) OnSpawn(f func(*donburi.Entry)) {
	c.inner.Events.OnSpawn = append(c.inner.Events.OnSpawn, f)
}

// Departure is a replicated entity that is about to leave a client's world. The client is not
// told whether it was despawned or only left the view; send the entity a last message where that matters.
type Departure struct {
	// Entry still has all its components.
	Entry *donburi.Entry
}

// OnDespawn adds a callback for each replicated entity that is about to leave the world.
func (c *Client) OnDespawn(f func(Departure)) {
	c.inner.Events.OnDespawn = append(c.inner.Events.OnDespawn, func(e *donburi.Entry) { f(Departure{Entry: e}) })
}

// OnChange adds a callback for when the server changes, adds or removes a component
// of an entity in the world. It runs as the news arrives, with the newest value in
// place, and once for all changes that one Update reads. It panics if the component is not the game's.
func (c *Client) OnChange(component donburi.IComponentType, f func(*donburi.Entry)) {
	declared := c.inner.Instance.Lookup(component).Component
	if declared == nil {
		panic(fmt.Sprintf("replication: %s is not a replicated component of game %q; register it", component.Name(), c.inner.Instance.Name))
	}
	c.inner.OnChange(declared, f)
}
