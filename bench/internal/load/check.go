package load

import (
	"fmt"
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// view is all that a full client has in its world.
type view struct {
	Player  ecs.PeerID
	Walkers map[ecs.NetID]crowd.Walker
}

func viewOf(c *replication.Client) view {
	v := view{c.ID(), map[ecs.NetID]crowd.Walker{}}
	for e := range ecs.All(c.World(), crowd.Components...) {
		v.Walkers[ecs.ID(e)] = crowd.WalkerOf(e)
	}
	return v
}

// check returns an error unless a view has every walker that is within the radius of its
// player's, none beyond the margin, and the server's values. The crowd must be at rest.
func (s *simulation) check(v view) error {
	var own *donburi.Entry
	for _, e := range s.crowd.Entries {
		if v.Player != ecs.Nobody && ecs.Owner(e) == v.Player {
			own = e
		}
	}
	if own == nil {
		return fmt.Errorf("player %d has no walker", v.Player)
	}
	const slack = 2.0 / crowd.Steps
	at, known := crowd.Position.Get(own), 0
	for _, e := range s.crowd.Entries {
		want := crowd.WalkerOf(e)
		distance := math.Hypot(float64(want.Position.X-at.X), float64(want.Position.Y-at.Y))
		got, has := v.Walkers[ecs.ID(e)]
		if has && distance > radius+margin+slack || !has && distance < radius-slack {
			return fmt.Errorf("player %d: a walker is %.2f units away, and in its world is %t", v.Player, distance, has)
		}
		if !has {
			continue
		}
		if err := want.Check(got); err != nil {
			return fmt.Errorf("player %d: %w", v.Player, err)
		}
		known++
	}
	if known < len(v.Walkers) {
		return fmt.Errorf("player %d has %d walkers that the server has not", v.Player, len(v.Walkers)-known)
	}
	return nil
}
