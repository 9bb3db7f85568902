// Package interp writes display values into a client's world for each frame, and puts the simulation values
// back before systems run. Package clientworld owns the [Interpolator]. The server uses the same code through
// [RewindHistory], so that lag compensation sees what a client showed.
//
// # Files
//
// What is stored:
//
//   - interpolator.go: the calls that a client makes in each Update.
//   - entity.go: one entity, and which of its components are handled here.
//   - component.go: one component, and what all modes share: fading out jumps, and writing the result.
//   - timeline.go: an entity's received samples.
//
// How a component is shown:
//
//   - mode.go: showComponent chooses the mode. The default, interpolated, is here too.
//   - mode_newest.go: the newest sample, smoothed, extrapolated or chased.
//   - mode_local.go: what this client's own ticks move, between the last two of them.
//   - attached.go: poses that are derived from a parent.
//
// Support:
//
//   - sampler.go: a timeline's value between two samples, also for the server's RewindHistory.
//   - vector.go: arithmetic on floats, angles and quaternions.
//   - delay.go: extra delay for entities that the budget sends rarely.
//   - pending.go: additions and removals of components, held back until the render tick reaches them.
//
// # Adding a display mode
//
//  1. Add its settings to [plan.ComponentOptions], and an option in systems/display.go that fills them in. Unless
//     the mode shows the render tick, the option must set ShowsNewest, which the rest of Oyako goes by.
//  2. Write its show method in a mode_*.go file, with any state in componentInterp.
//  3. Add its case to showComponent, which also says what a show method must do.
//
// A mode that only changes how a value approaches the newest sample, as systems.Chase does, is a step in showNewest instead of 2 and 3.
package interp
