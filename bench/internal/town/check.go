package town

import (
	"fmt"
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// slack is how far two walkers can close in or part within a few ticks. The edge of a view may be that far off.
const slack = 2

// Check compares the client's view and values with the server's past. It does so only in the last tick of a turn, since
// reading the whole town would leave the next tick to be timed with empty caches.
func (t *town) Check() error {
	t.past.Record()
	if t.ticks%timing.TurnTicks != 0 {
		return nil
	}
	client := t.harness.Clients[0]
	shown, err := t.past.Shown(client)
	if err != nil {
		return err
	}
	v := view{client: client.Client, centre: shown.Before[0].Position}
	for i, e := range t.crowd.Entries {
		from, to := shown.Before[i], shown.After[i]
		v.check(e, from.Position, func(got *donburi.Entry) error {
			return from.CheckBetween(to, shown.Fraction, crowd.WalkerOf(got))
		})
	}
	for _, e := range t.buildings {
		at := *crowd.Position.Get(e)
		v.check(e, at, func(got *donburi.Entry) error {
			want := crowd.Walker{Position: at, Health: t.healthAt(e, shown.Tick)}
			return want.Check(crowd.Walker{Position: *crowd.Position.Get(got), Health: *crowd.Health.Get(got)})
		})
	}
	if v.err == nil && v.found != client.Entities {
		return fmt.Errorf("the client has %d entities that the server has not", client.Entities-v.found)
	}
	return v.err
}

// healthAt returns a building's health at a recent tick.
func (t *town) healthAt(building *donburi.Entry, tick int64) crowd.HealthData {
	i := slices.IndexFunc(t.changes, func(c change) bool { return c.building == building && c.tick > tick })
	if i < 0 {
		return *crowd.Health.Get(building)
	}
	return t.changes[i].old
}

// view is a client's world while it is being checked.
type view struct {
	client *replication.Client
	centre crowd.PositionData // of the client's own walker
	found  int                // entities that the client has, of those checked
	err    error              // the first mismatch
}

// check requires the client to have an entity if it is within the radius, and to lack it if it is beyond the margin.
// It checks values within the radius. Beyond that, an entity may be leaving the view and so have no next value.
func (v *view) check(e *donburi.Entry, at crowd.PositionData, checkValues func(got *donburi.Entry) error) {
	if v.err != nil {
		return
	}
	distance := math.Hypot(float64(at.X-v.centre.X), float64(at.Y-v.centre.Y))
	got, has := v.client.Entry(ecs.ID(e))
	if has && distance > radius+margin+slack || !has && distance < radius-slack {
		v.err = fmt.Errorf("an entity is %.2f units away, and in the client's world is %t", distance, has)
		return
	}
	if !has {
		return
	}
	v.found++
	if distance < radius {
		v.err = checkValues(got)
	}
}
