package arena

import (
	"slices"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
)

type box = components.Box2

// Half the size of the floor, whose centre is the origin.
const halfWidth, halfHeight = 22, 14

// The level is one quarter, mirrored.
var (
	walls = mirrorBoxes(
		box{Min: kit.V(0, halfHeight), Max: kit.V(halfWidth+1, halfHeight+1)},
		box{Min: kit.V(halfWidth, 0), Max: kit.V(halfWidth+1, halfHeight+1)},
		box{Min: kit.V(0, 3), Max: kit.V(5, 4)}, // the vault
		box{Min: kit.V(4, 1), Max: kit.V(5, 4)},
		box{Min: kit.V(9, 5), Max: kit.V(10, 10)},
		box{Min: kit.V(9, 5), Max: kit.V(13, 6)},
		box{Min: kit.V(0, 9), Max: kit.V(3, 10)},
		box{Min: kit.V(15, 0), Max: kit.V(16, 2)},
		box{Min: kit.V(16, 8), Max: kit.V(18, 10)},
	)
	spawnPoints = mirror(kit.V(20, 12), kit.V(20, 4), kit.V(12, 8), kit.V(2, 12))
)

// setUpServer spawns the level, and a player for each peer that joins.
func setUpServer(srv *replication.Server) {
	for _, p := range mirror(kit.V(11, 2.2), kit.V(6, 9)) {
		crate.SetValue(srv.Spawn(nil, crate), Crate{Pos: p, Home: p})
	}
	for _, p := range mirror(kit.V(4.5, 0)) {
		door.SetValue(srv.Spawn(nil, door), Door{Pos: p})
	}
	for _, p := range mirror(kit.V(18.5, 0), kit.V(0, 6.5)) {
		pickup.SetValue(srv.Spawn(nil, pickup), Pickup{Pos: p, Heals: true})
	}
	for _, p := range mirror(kit.V(0, 0), kit.V(13, 12)) {
		pickup.SetValue(srv.Spawn(nil, pickup), Pickup{Pos: p})
	}
	srv.OnJoin(func(p *replication.Peer) {
		e := srv.Spawn(p, player)
		record.Get(e).Name = p.Identity().Name
		body.Get(e).Dead = true // so that respawnPlayers places it
	})
}

// mirror returns the points with their images in both axes.
func mirror(points ...vec) (all []vec) {
	for _, p := range points {
		for _, image := range []vec{p, {X: -p.X, Y: p.Y}, {X: p.X, Y: -p.Y}, p.Scale(-1)} {
			if !slices.Contains(all, image) {
				all = append(all, image)
			}
		}
	}
	return all
}

// mirrorBoxes is like mirror. A box that touches an axis merges with its image.
func mirrorBoxes(boxes ...box) (all []box) {
	for _, b := range boxes {
		if b.Min.X == 0 {
			b.Min.X = -b.Max.X
		}
		if b.Min.Y == 0 {
			b.Min.Y = -b.Max.Y
		}
		for _, middle := range mirror(b.Min.Add(b.Max).Scale(0.5)) {
			all = append(all, boxAround(middle, b.Max.Sub(b.Min).Scale(0.5)))
		}
	}
	return all
}

func boxAround(middle, half vec) box { return box{Min: middle.Sub(half), Max: middle.Add(half)} }

func grown(b box, by float32) box {
	return box{Min: b.Min.Sub(kit.V(by, by)), Max: b.Max.Add(kit.V(by, by))}
}

// shortestExit returns the shortest move along an axis that takes a point out of a box. It is zero for a point outside.
func shortestExit(p vec, b box) vec {
	left, right, up, down := p.X-b.Min.X, b.Max.X-p.X, p.Y-b.Min.Y, b.Max.Y-p.Y
	switch least := min(left, right, up, down); {
	case least <= 0:
		return vec{}
	case least == left:
		return vec{X: -left}
	case least == right:
		return vec{X: right}
	case least == up:
		return vec{Y: -up}
	}
	return vec{Y: down}
}

// circlePushOut returns the shortest move that takes a circle clear of a box.
func circlePushOut(p vec, radius float32, b box) vec {
	away := p.Sub(b.Nearest(p))
	if away == (vec{}) {
		return shortestExit(p, grown(b, radius))
	}
	return away.Unit().Scale(max(radius-away.Len(), 0))
}

func distance(a, b vec) float32 { return a.Sub(b).Len() }
