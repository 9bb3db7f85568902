// Package webtransport carries datagrams over WebTransport, natively and in a
// browser. The wasm build uses the browser's own QUIC and links none.
//
//   - Serve (not in wasm): [Listen], then give clients [Listener.CertificateHashes]
//   - Connect: [Dial]
//
// Most games want package web, which hands out the hashes and falls back to WebSocket.
package webtransport
