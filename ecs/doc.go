// Package ecs declares a networked game on donburi: its components and who owns
// them, its kinds of entity, its inputs, resources and systems.
//
//	var (
//		game = ecs.NewGame("hello")
//		body = ecs.Component[Body](game, ecs.ServerAuthoritative, ecs.Predicted)
//		keys = ecs.Input[Keys](game)
//	)
//
//	func move(t *ecs.Tick) {
//		for e := range t.Each(body, keys) { ... }
//	}
//
// Package replication runs a [Game] on a world, as a server or as a client.
//
// A field of type donburi.Entity is a reference. Each side reads it as its own entity, and as
// donburi.Null once the target has gone: the server from the next tick on. A client also
// reads Null while it does not have the target, which may be out of its view.
//
// Declare everything from one goroutine, before the game first runs. From then
// on any number of worlds may share the game, each on its own goroutine. So systems, declared handlers and the
// functions in options may run for several worlds at once: keep their state in the world, as a [LocalResource].
// Whatever takes a world, an entry or a [Side] belongs to that world's goroutine.
package ecs
