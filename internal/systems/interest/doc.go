// Package interest works out which entities each player is sent, and how much each matters to that player.
// It carries out systems.Nearby, Group, Parent, Global and Importance.
//
// For each snapshot the server calls [Index.Rebuild], then [Viewer.Prepare] for every player, and then
// [Viewer.Select], which may run on several workers at once.
//
// A family is an entity without a parent, its root, and all its descendants. The root decides whether the family is in view.
package interest
