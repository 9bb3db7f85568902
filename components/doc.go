// Package components has ready-made component types and the vectors that they
// are built from. Register the ones that a game needs:
//
//	place = ecs.Component[components.Transform2D](game, ecs.Field("Position", "min=-512,max=512,step=1/64"))
//
// A tag on a vector applies to each of its axes.
//
//   - Place and move an entity: [Transform2D], [Transform3D], [Velocity2D], [Velocity3D]
//   - Give it hit points or an animation: [Health], [Animation]
//   - Give it a collider: [Circle], [Box2], [Sphere], [Box3], [Capsule]
//   - Cast a ray at a collider: [Ray2], [Ray3], [Circle.Cast]
//   - Calculate: [Vec2], [Vec3], [Heading], [Quat], [AxisAngle]
//
// All are plain values with no state behind them, so the rules for goroutines are those of whatever holds one.
// Their fields are what travels and is recorded, so none will be added or changed.
package components
