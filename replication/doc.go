// Package replication runs a game on a donburi world, as a [Server] or as a [Client].
//
//	srv, err := replication.NewServer(game, world, nil)
//	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, body, keys) })
//	err = srv.Run(ctx, listener)
//
//	client, err := replication.NewClient(game, world, conn, nil)
//	err = client.Update(time.Now()) // once a frame
//
// Neither opens a socket or, but for [Server.Run], reads a clock: connections come
// from package transport or netsim, and time is an argument.
//
// A server or client, with its world and peers, belongs to one goroutine at a time; only [Server.Do]
// is for others. Update never blocks. The world is touched, and callbacks run, only inside
// the calls that the game makes: nothing goes on in the background.
//
// Structs here and in the packages below may gain fields, so write their literals with keys.
package replication
