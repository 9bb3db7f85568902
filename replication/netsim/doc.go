// Package netsim is a bad network for tests: seeded, on virtual time, and so both quick and repeatable.
//
// A [Match] runs a game's server and clients on it:
//
//	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 200 * time.Millisecond, Loss: 0.1}})
//	m.Server.OnJoin(func(p *replication.Peer) { m.Server.Spawn(p, body, keys) })
//	alice, bob := m.Join(nil), m.Join(nil)
//	m.Run(time.Minute)
//	m.Converge()
//
// A match and its players belong to one goroutine; networks and connections are safe from any.
//
//   - Play a game: [NewMatch], [Match.Join], [Match.Run], [Match.Until]
//   - Check that clients show what the server has: [Match.Converge]
//   - Disturb one player: [Conn.SetConditions], [Conn.Outage], [Conn.Break], [Player.Stall], [Player.Drift]
//   - Disturb everyone: [Network.SetConditions], [Match.StallServer]
//   - Start from a typical network: [HomeWiFi], [Train], [Satellite]; or describe your own: [Conditions]
//   - Go from one side to the other: [Player.Peer], [Player.Replica]
//   - Simulate a network without a game: [NewNetwork]
//   - Add faults to a real connection: [Wrap]
package netsim
