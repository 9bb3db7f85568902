// Package udp carries a game's datagrams over UDP, encrypted and authenticated with no set-up.
//
//   - Serve: [Listen], [ListenOptions]
//   - Connect: [Dial], [DialOptions]
//   - Pin the server's key: [ListenOptions.Key], [Listener.PublicKey], [DialOptions.ServerKey]
//
// A client that does not pin the key is safe from eavesdroppers and forgers, but not from an
// impostor who can intercept its handshake.
//
// However many connections share a socket, it has one goroutine that reads and one that writes. On Linux a listener
// has a writer for each core, up to four. The game's goroutine only fills and drains bounded queues, a pair for each connection.
package udp
