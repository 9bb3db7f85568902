// Package webconn is what packages web, websocket and webtransport share: [Conn], which makes a
// [BlockingConn] non-blocking, a listener behind an HTTP handler, and calls into a browser's JavaScript.
package webconn
