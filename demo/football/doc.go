// Package football is two cars against two, on the Box2D physics engine. Every client predicts every car and the ball.
//
// Start with game.go, which declares the components and systems. The cars' handling is in drive.go, the engine in
// physics.go, the walls in pitch.go, the countdown, goals and pauses in match.go, and the drawing in the view files.
//
// It is a sample, and exports nothing.
package football
