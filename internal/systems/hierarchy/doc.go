// Package hierarchy replicates the parents and children of donburi's transform, for ecs.RegisterTransform.
//
// Donburi keeps them as pointers in private components, which cannot travel. So each child also has a [Link],
// which is an ordinary replicated component, and a [Hierarchy] keeps the two alike. Packages serverworld and clientworld call it.
//
//	hierarchy.go  the calls of those packages
//	links.go      copies parents to links, and links to parents
//	order.go      does the same for the order of siblings
//	orphans.go    keeps donburi's pointers safe when a parent or child goes
//	shown.go      holds a child in its place on a client that lacks its parent
//	donburi.go    all that depends on donburi's private components
package hierarchy
