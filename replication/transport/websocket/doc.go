// Package websocket carries datagrams over WebSocket, natively and in a browser.
//
//   - Serve (not in wasm): [NewListener], then mount the [Listener] on an HTTP server
//   - Connect: [Dial]
//
// TCP delivers everything, however late, so this package keeps little in the socket and drops
// datagrams that have waited too long. Most games want package web, which tries WebTransport
// first; this one alone suits a host that lets no UDP in, and links no QUIC.
package websocket
