// Package platformer is a race for coins in which each player owns its movement. Other clients
// extrapolate that movement from its velocity, and the server decides who gets each coin and who is hit.
//
// Start with game.go, which declares the components and systems. The rules are in move.go and race.go,
// and the drawing is in the view files.
//
// It is a sample. It exports only the types that travel, and those stay compatible like the library's API.
package platformer
