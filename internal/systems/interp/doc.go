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
// docs/contributing.md says how to add a display mode.
package interp
