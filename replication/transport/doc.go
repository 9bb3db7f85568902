// Package transport defines what replication needs from a network: connections
// that carry datagrams and never block.
//
// A datagram may be lost, duplicated or reordered, but it arrives whole and
// unaltered or not at all. Reliability lives above this package, so a
// transport under pressure drops datagrams instead of queueing them.
//
// A game hands its connections to a server or client.
//
//   - Connect native clients: package udp
//   - Connect browsers: package web
//   - Connect within one process: [Pipe]
//   - Use another network: implement [Conn] and [Listener]; neither will gain methods
//   - Tell why a connection ended: [ErrClosed], [GoodbyeError]
package transport
