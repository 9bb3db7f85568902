// Package conntest holds the contract and the polling helpers that the tests of web, websocket and
// webtransport share. The helpers work in virtual time and in real time.
package conntest
