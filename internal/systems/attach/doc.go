// Package attach carries out systems.Attach: it derives the pose of an entity from its seat and from the pose
// of the parent that the seat names. The server and each client run a [Solver] after each tick's systems,
// package interp runs it again on the values that it shows, and systems.Seen calls [Recall].
package attach
