// Package coop is a game of up to four friends against waves of enemies, in which players are trusted.
//
// A player owns its hero's movement. Hits count as they land on that player's screen, both those that it deals and
// those that it takes. The server moves the enemies and sends only their positions; each client runs their attacks itself.
//
// Start with game.go, which declares the components and systems. The rules are in heroes.go, skills.go,
// enemies.go and waves.go, and the drawing is in the view files.
//
// It is a sample. It exports only the types that travel, and those stay compatible like the library's API.
package coop
