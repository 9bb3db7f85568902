// Package web connects browsers, and native clients too, through one URL:
// over WebTransport where that works, and over WebSocket everywhere else.
//
//   - Serve (not in wasm): [Listen], then mount the [Listener] on an HTTP server
//   - Connect: [Dial]; [DialOptions.Transport] forces one transport
package web
