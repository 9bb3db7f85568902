// Package pong is a duel in which the server decides everything, yet sends almost nothing:
// every client simulates the ball and both paddles itself, at its own predicted tick.
//
// Start with game.go, which declares the components and systems. The physics is in court.go,
// the scoring and the queue are in match.go, and the drawing is in view.go.
//
// It is a sample. It exports only the types that travel, and those stay compatible like the library's API.
package pong
