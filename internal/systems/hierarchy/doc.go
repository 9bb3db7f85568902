// Package hierarchy replicates the parents and children of donburi's transform, for ecs.RegisterTransform.
//
// Donburi keeps them as pointers in private components, which cannot travel. So each child also has a [Link],
// which is an ordinary replicated component, and a [Hierarchy] keeps the two alike. Packages serverworld and clientworld call it.
//
//	links.go     copies between donburi's parents and links
//	orphans.go   keeps donburi's pointers safe when a parent or child is removed
//	shown.go     holds a child in its place on a client that lacks its parent
//	save.go      what package save needs
//	donburi.go   all that depends on donburi's private components
package hierarchy
