// Package arena3d is a third-person shooter. The server decides everything, and each player's own moves, shots and grenades are predicted.
//
// Start with game.go, which declares the components and systems. The rules are in move.go, ferry.go, rifle.go,
// grenade.go and health.go, and the drawing is in the view files.
//
// It is a sample, and exports nothing.
package arena3d
