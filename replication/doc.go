// Package replication runs a game on a donburi world, as a [Server] or as a [Client].
//
//	srv, err := replication.NewServer(game, world, nil)
//	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, body, keys) })
//	err = srv.Run(ctx, listener)
//
//	client, err := replication.NewClient(game, world, conn, nil)
//	err = client.Update(time.Now()) // once a frame
//
// On the server:
//
//   - Serve a game: [NewServer], then [Server.Run], or [Server.Listen] and [Server.Update]
//   - Host a player in the same process: [Server.Connect]
//   - Decide who may join: [ServerOptions], [Applicant], [Identity]
//   - Follow the players: [Server.OnJoin], [Server.OnLeave], [Server.Peers], [Peer.Kick]
//   - Let a player return to its entities: [Identity.Key], [Peer.Owns], [Server.OnConnectionChange]
//   - Create and remove entities: [Server.Spawn], [Server.Despawn], [Server.ChangeLevel]
//   - Choose what a player sees: [Server.SetView], [Peer.Watch], [Peer.WatchPlayers]
//   - Control time: [Server.Pause], [Server.Unpause], [Server.SetSpeed]
//   - Reach the server from a system or another goroutine: [ServerOf], [Server.Do]
//
// On a client:
//
//   - Join and play: [NewClient], [Client.Update], [Client.Mine], [Client.Close]
//   - Follow the world: [Client.OnSpawn], [Client.OnChange], [Client.OnDespawn], [Client.OnLevel]
//   - Tell a death from an entity that goes out of sight: [Departure.Reason]
//   - Put inputs off, to guess less about other players: [InputDelay], [Client.SetInputDelay]
//   - Notice a pause or slow motion: [Client.Speed]
//   - Reconnect as the same player: [ErrInterrupted], [Client.Resume]
//   - Measure: [Client.Stats], [Client.Faults], [Client.SetDisabled]; on the server, [Peer.Stats]
//
// Neither side opens a socket, and only [Server.Run] reads a clock: connections come
// from package transport or netsim, and time is an argument.
//
// A server or client, with its world and peers, belongs to one goroutine at a time; only [Server.Do]
// is for others. Update never blocks. The world is touched, and callbacks run, only inside
// the calls that the game makes: nothing goes on in the background.
//
// A game may recover from a panic of its own code around Update. Every other event is still delivered once, by the next Update.
//
// Structs here and in the packages below may gain fields, so write their literals with keys.
package replication
