// Package udp carries a game's datagrams over UDP, encrypted and authenticated
// with no set-up. A server calls [Listen] and a client calls [Dial].
//
// A client that does not pin the server's key with [DialOptions.ServerKey] is
// safe from eavesdroppers and forgers, but not from an impostor who can
// intercept its handshake.
//
// Each socket has two goroutines, however many connections share it. The game's
// goroutine only fills and drains bounded queues, a pair for each connection.
package udp
