// Package session is one end of a player's connection: the link with its channels, the order in which a
// datagram's parts are read, and the handshake before a player is admitted. The server's peers, the client and the
// thin client each hold a [Session]. A server, and the lobby's [Router], keep new connections in [Handshakes].
// A router and the gateway pass connections on to a server through a [Backlog].
package session
