// Package redis is a lobby's directory in Redis or Valkey, which makes one lobby of several machines.
//
// It keeps one hash, with each node's report and expiry time, and passes questions and answers by
// publish and subscribe. None of it need be persisted. Whoever can write to the server can create and join rooms.
//
//   - Get a directory for [lobby.Options]: [Open]
//   - Close it, after the lobby: [Directory.Close]
package redis
