// Package arena is a top-down shooter. The server decides everything except where players aim.
//
// Start with game.go, which declares the components and systems. The rules are in move.go, guns.go and
// health.go, and the drawing is in the view files.
//
// It is a sample. It exports only the types that travel, and those stay compatible like the library's API.
package arena
