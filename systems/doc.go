// Package systems makes a networked game feel local. Its options tune how components are predicted, shown and sent.
// Its functions help shared systems, which run on both sides and again in replays.
//
// Prediction and interpolation work on any component without this package. Its options go where a component's other options do:
//
//	body = ecs.Component[Body](game, ecs.Predicted, systems.Hermite("Pos", "Vel"), systems.LagCompensated(time.Second/2))
//
// An option names a field by its path, such as "Pos" or "Pos.X". The empty path is
// the whole component. A mistake in an option is reported with the game's other mistakes.
//
// # Index
//
//   - Tune prediction: [Tolerance], [Fade], [OnApply]
//   - Spawn, draw random numbers or play a sound in a shared system: [SpawnPredicted], [Rand], [Once]
//   - Predict what a player does not own: [Interactive], [Interact]
//   - Run a component by dead reckoning: [Simulate]
//   - Read the server's value behind a prediction: [Confirmed]
//   - Tune interpolation: [Hermite], [Stepped], [Blend]
//   - Show the newest value instead of the past: [Smooth], [Extrapolate], [Chase]
//   - Adjust what is shown, or show a jump: [Constrain], [Teleport], [TeleportBeyond]
//   - Make an entity ride on another: [Attach]
//   - Check hits with lag compensation: [LagCompensated], [Seen], [Raycast]
//   - Let clients decide on hits: [Hits], [HitType.Claim]
//   - Choose who is sent an entity: [Nearby], [Group], [Parent], [Global]
//   - Choose how often it is sent: [Importance], [Throttle]
//
// # Goroutines
//
// A function that takes an [ecs.Tick] works on either side. Call it only from that system's goroutine.
// A function given to an option runs for every world of the game, perhaps for several at once.
package systems
