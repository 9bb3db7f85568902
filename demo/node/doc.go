// Package node holds a JavaScript client of the open protocol. Its Go files are tests, which play
// through that client and over gRPC.
package node
