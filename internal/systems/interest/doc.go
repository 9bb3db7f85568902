// Package interest works out which entities each player is sent, and how much each matters to that player.
// It carries out systems.Nearby, Group, Parent, Global and Importance.
//
// Both the [Index] and each view last from one snapshot to the next, and only what may have changed is worked out again.
// For each snapshot the server calls:
//
//  1. [Index.Begin].
//  2. [Index.Read] for the entities that it captures, [Viewer.Own] for those that a player owns, and [Index.Remove] for those that have gone.
//  3. [Index.End].
//  4. [Viewer.Watch] and [Viewer.WatchOwned] for each player who watches something, and [Ask] for every player if the game has a view rule.
//  5. [Viewer.Select] for every player. This may run on several workers at once.
//
// A family is an entity without a parent, its root, and all its descendants. The root decides whether the family is in view.
//
// # Files
//
// What is known of the world:
//
//   - index.go: the entities, and which of them have changed in this snapshot.
//   - class.go: what an entity's components say about interest.
//   - grid.go, buckets.go: positions, and the entities around a point.
//   - group.go, family.go: systems.Group and systems.Parent.
//
// What is known of one player:
//
//   - viewer.go: what it owns and watches, and the choice between the next two.
//   - query.go: a view from scratch.
//   - patch.go: a view from the one before.
//   - edge.go: the entities that may cross the edge of the view before the next query.
//   - distance.go, viewpoints.go: whether an entity is near enough, and how long that must hold; the nearest viewpoint.
//   - rule.go: the game's view rule.
//
// set.go and masks.go have the two forms of a set of entities.
package interest
