// Package redis is a lobby's directory in Redis or Valkey, which makes one lobby of several machines.
// It works with one server, with Sentinel and with a Cluster.
//
// It keeps one hash, with each node's report and expiry time, and passes questions and answers by
// publish and subscribe. None of it need be persisted. Whoever can write to the server can create and join rooms.
//
//   - Get a directory for [lobby.Options], from a URL: [Open]
//   - Get one from a go-redis client of your own: [New]
//   - Close it, after the lobby: [Directory.Close]
package redis
