// Package plain lets clients in other languages play and watch over a WebSocket. They are sent the
// game's schema, and then what changes, in MessagePack and by name. The protocol is specified in
// https://github.com/oyako-net/oyako/blob/main/docs/internals/open-protocol.md. A lobby's service speaks it too, also over gRPC.
// The folder replication/typescript has a client for browsers and Node.
//
// A [Listener] gives each such client an ordinary replication.Client in this process, so a
// server admits, limits and informs it like any other. That client has a world and a goroutine
// of its own, and runs none of the game's systems, handlers or hooks: only the pure step
// functions of systems.Simulate, and the encodings of types that have their own.
//
//   - Accept plain clients: [NewListener], and pass the result to the server's Listen or Run and to an HTTP server
//   - Allow other origins, or change the limits: [Options]
package plain
