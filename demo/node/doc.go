// Package node holds a bare JavaScript client of the open protocol's version 1. Its Go files are tests, which play
// through that client and over gRPC, and a benchmark of the TypeScript package's bytes.
package node
