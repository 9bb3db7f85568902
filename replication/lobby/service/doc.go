//go:build !js

// Package service serves a lobby to Connect, gRPC and gRPC-Web clients, and so to curl, on one HTTP port.
//
//   - Add the service and its health checks to a mux: [Mount]
//   - Accept gRPC without TLS: [Protocols]
//   - Identify or refuse callers: [Options.Caller]
//   - Let a player who has logged in return to its seat: [Options.Key]
package service
