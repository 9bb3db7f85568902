package hierarchy_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/replication/save"
	"github.com/oyako-net/oyako/systems"
)

var displayModes = map[string][]ecs.Option{
	"interpolated": nil,
	"latest":       {ecs.Latest},
	"smoothed":     {systems.Smooth(50 * time.Millisecond)},
	"throttled":    {systems.Throttle(5)},
	"by all":       {ecs.PredictedByAll},
}

func TestAChildNeverArrivesWithoutItsParent(t *testing.T) {
	r := newRig(t)
	p := r.start(bad)
	spawned := 0
	p.OnSpawn(func(e *donburi.Entry) {
		spawned++
		assert.GreaterOrEqual(t, worldX(e), 1000.0)
	})
	for range 5 {
		root := r.spawn(1000, nil)
		for range 40 { // more than a datagram holds
			r.spawn(1, r.spawn(2, root))
		}
		r.Run(100 * time.Millisecond)
	}
	r.Converge()
	assert.Equal(t, 5*81, spawned)
	assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
}

func TestAChangeOfParentMovesNothing(t *testing.T) {
	for name, opts := range displayModes {
		t.Run(name, func(t *testing.T) {
			for seed := range seeds() {
				r := newRig(t, opts...)
				r.seed = seed
				p := r.start(bad)
				left, right, item := r.spawn(-100, nil), r.spawn(100, nil), r.spawn(7, nil)
				r.Converge()
				r.staysAt(p, r.await(p, item), 7)
				for _, change := range []func(){
					func() { transform.AppendChild(r.spawn(300, nil), item, true) }, // the client may get that parent later
					func() { transform.ChangeParent(item, left, true) },
					func() { transform.ChangeParent(item, right, true) },
					func() { transform.RemoveParent(item, true) },
					func() { transform.ChangeParent(item, r.spawn(500, r.spawn(50, nil)), true) },
				} {
					r.addBallast()
					change()
					r.Converge()
					require.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
				}
			}
		})
	}
}

func TestRotationIsBlendedTheShortWay(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	e := r.spawn(0, nil)
	r.place.Get(e).LocalRotation = 179
	shown := r.await(p, e)
	between := 0
	eachFrame(p, func() {
		rotation := math.Abs(transform.WorldRotation(shown))
		require.GreaterOrEqual(t, rotation, 178.99)
		if rotation > 179.1 {
			between++
		}
	})
	r.place.Get(e).LocalRotation = -179
	r.Run(time.Second)
	assert.InDelta(t, -179, transform.WorldRotation(shown), 0.01)
	assert.Positive(t, between)
}

func TestTheTopmostParentDecidesWhoSeesAChild(t *testing.T) {
	r := newRig(t, systems.Nearby("LocalPosition", 10, 1))
	p := r.start(far)
	r.spawnFor(p, r.place)
	nearChild, farChild := r.spawn(500, r.spawn(5, nil)), r.spawn(1, r.spawn(500, nil))
	r.Run(time.Second)
	assert.Equal(t, 505.0, worldX(r.await(p, nearChild)))
	_, seen := p.Entry(ecs.ID(farChild))
	assert.False(t, seen)
}

func TestAPlayerWhoIsAChildSeesFromItsPlaceInTheWorld(t *testing.T) {
	r := newRig(t, systems.Nearby("LocalPosition", 10, 1))
	p := r.start(far)
	buoy, atOrigin := r.spawn(1005, nil), r.spawn(0, nil)
	transform.AppendChild(r.spawn(1000, nil), r.spawnFor(p, r.place), false)
	r.await(p, buoy)
	r.Run(time.Second)
	_, seen := p.Entry(ecs.ID(atOrigin))
	assert.False(t, seen)
}

func TestTheServerChangesTheParentOfAPlayersEntity(t *testing.T) {
	for _, option := range []ecs.Option{ecs.Predicted, ecs.ClientAuthoritative} {
		r := newRig(t, option)
		p := r.start(bad)
		boat, sailor := r.spawn(100, nil), r.spawnFor(p, r.place)
		r.place.Get(sailor).LocalPosition.X = 7
		r.Converge()
		r.staysAt(p, r.await(p, sailor), 7)
		for range 3 {
			transform.AppendChild(boat, sailor, true)
			r.Run(time.Second)
			assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
			transform.RemoveParent(sailor, true)
			r.Run(time.Second)
			assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
		}
	}
}

// churn makes random changes to the server's hierarchy for some seconds.
func (r *rig) churn(kinds ...donburi.IComponentType) {
	random := rand.New(rand.NewPCG(r.seed, 0))
	for range 150 {
		all := transformsIn(r.Server.World())
		if len(all) < 8 {
			r.spawn(float64(random.IntN(100)), nil, kinds[random.IntN(len(kinds))])
			continue
		}
		a, b := all[random.IntN(len(all))], all[random.IntN(len(all))]
		switch random.IntN(8) {
		case 0:
			a.Remove()
		case 1:
			transform.RemoveRecursive(a)
		case 2:
			transform.RemoveParent(a, false)
		case 3:
			r.spawn(1, a, kinds[random.IntN(len(kinds))])
		default:
			if isAbove(a, b) {
				transform.RemoveParent(b, false) // so the two swap their places
			}
			if a != b && !isAbove(a, b) {
				transform.ChangeParent(a, b, false)
			}
		}
		r.Run(time.Duration(random.IntN(60)) * time.Millisecond)
	}
	r.Run(3 * time.Second)
}

func isAbove(ancestor, e *donburi.Entry) bool {
	parent, ok := transform.GetParent(e)
	return ok && (parent == ancestor || isAbove(ancestor, parent))
}

func TestRandomChangesLeaveEverySideWithOneHierarchy(t *testing.T) {
	for seed := range 2 * seeds() {
		r := newRig(t)
		r.seed = seed
		kinds := []donburi.IComponentType{
			ecs.Kind(r.Game, "plain"), ecs.Kind(r.Game, "latest", ecs.With(r.place, ecs.Latest)),
			ecs.Kind(r.Game, "dormant", ecs.Dormant()), ecs.Kind(r.Game, "reliable", ecs.Reliable()),
			ecs.Kind(r.Game, "by all", ecs.With(r.place, ecs.PredictedByAll)),
		}
		p := r.start(bad)
		r.churn(kinds...)
		late := r.Join(nil)
		r.Converge()
		for _, player := range []*netsim.Player{p, late} {
			require.Equal(t, nodesOf(r.Server.World()), nodesOf(player.World()), "seed %d", seed)
		}
	}
}

func TestASaveKeepsTheHierarchy(t *testing.T) {
	r := newRig(t)
	plain := ecs.Kind(r.Game, "plain")
	r.start(far)
	r.churn(plain)
	gone := r.spawn(300, nil)
	r.spawn(4, gone)
	r.Run(time.Second)
	gone.Remove()
	r.spawn(1, r.spawn(2, nil)) // no tick has seen these
	copied, err := save.Take(r.Server, nil)
	require.NoError(t, err)
	var file bytes.Buffer
	_, err = copied.WriteTo(&file)
	require.NoError(t, err)

	restarted, err := replication.NewServer(r.Game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	losses, err := save.Load(restarted, &file, nil)
	require.NoError(t, err)
	assert.Empty(t, losses)
	assert.Equal(t, shapesOf(r.Server.World()), shapesOf(restarted.World()))
}

func TestARecordingKeepsTheHierarchy(t *testing.T) {
	r := newRig(t)
	plain := ecs.Kind(r.Game, "plain")
	r.start(far)
	var file bytes.Buffer
	recorder := record.Start(r.Server, &file, nil)
	r.churn(plain)
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))

	recording, err := record.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	world := ecs.NewWorld()
	playback, err := record.NewPlayback(r.Game, world, recording, nil)
	require.NoError(t, err)
	for now := time.Unix(0, 0); !playback.Ended(); now = now.Add(time.Second / 60) {
		require.NoError(t, playback.Update(now))
		nodesOf(world)
	}
	assert.Equal(t, shapesOf(r.Server.World()), shapesOf(world))
}

// shapesOf lists each entity's world X and number of children, without the ids, which a save or a playback may change.
func shapesOf(w donburi.World) (shapes [][2]float64) {
	for _, n := range nodesOf(w) {
		shapes = append(shapes, [2]float64{n.Position.X, float64(len(n.Children))})
	}
	slices.SortFunc(shapes, func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) })
	return shapes
}
