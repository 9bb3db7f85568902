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
// # Index
//
//   - Start a declaration, and check it: [NewGame], [TickRate], [SendRate], [ClientSendRate], [Game.Check]
//   - Let clients of earlier builds play: [Version]
//   - Declare replicated state: [Component], [Register], [Tag], [Resource], [Field], [Name]
//   - Replicate donburi's own features: [RegisterTransform], [RegisterLayer]
//   - Say who writes it: [ServerAuthoritative], [ClientAuthoritative], [ClientSimulated], [Validate]
//   - Say who gets it, and how it is shown: [OwnerOnly], [OthersOnly], [Predicted], [PredictedByAll], [Interpolated], [Latest]
//   - Declare a player's controls: [Input], [Shared]
//   - Keep state off the network: [LocalResource], [Local], [ServerHas], [OwnerHas], [OthersHave]
//   - Declare a kind of entity: [Kind], [Has], [With], [Reliable], [OutlivesOwner], [ClientSpawned]
//   - Add systems: [Game.AddSystem], [Game.AddServerSystem], [Game.AddClientSystem], [Game.AddFrameSystem], [Game.AddRewindSystem]
//   - Find entities: [Tick.Each], [Tick.All], [Tick.Entry]; outside a system, [All] and [Entry]
//   - Spawn and despawn: [Tick.Spawn], [Tick.Despawn]; before there is a server, [NewWorld] and [Create]
//   - Ask about an entity, or hand it over: [ID], [Owner], [IsMine], [IsPredicted], [IsInterpolated], [SetOwner]
//   - Let resting entities cost nothing: [Dormant], [SetDormant], [MarkChanged]
//   - Send and handle a message: [Message], [MessageType.Send], [Address], [MessageType.OnServer], [MessageType.OnClient]
//   - Send a request, and answer it: [Request], [RequestType.Ask], [Reply]
//
// # References
//
// A field of type donburi.Entity is a reference. Each side reads it as its own copy of the target.
// It becomes donburi.Null once the target has despawned; on the server, from the next tick on.
// A client also reads Null while it does not have the target, as when that is out of its view.
//
// # Goroutines
//
// Declare everything from one goroutine, before the game first runs. After that any number of worlds
// may share the game, each on its own goroutine. Systems, declared handlers and the functions in options
// may therefore run for several worlds at once. Keep their state in the world, as a [LocalResource].
//
// Call anything that takes a world, an entry or a [Side] only from that world's goroutine.
package ecs
