// Package systems makes a game feel local: it tunes how components are predicted
// and shown, and gives shared systems what they need to run twice.
//
// Prediction and interpolation work on any component without it. Its options go where a component's other options do:
//
//	body = ecs.Component[Body](game, ecs.Predicted, systems.Hermite("Pos", "Vel"), systems.LagCompensated(time.Second/2))
//
// An option names a field by its path, such as "Pos" or "Pos.X"; the empty path is
// the whole component. A mistake in one is reported with the game's other mistakes.
//
// Its functions take a system's [ecs.Tick], and do the right thing on either side. They belong to that
// system's goroutine. A function given to an option runs for every world of the game, perhaps for several at once.
package systems
