// Package gateway speaks the open protocol (docs/internals/open-protocol.md) over any stream of frames, for
// package plain and the lobby's service. For each remote client it runs an ordinary replication
// client, carries out the remote client's commands on that, and sends what changes in its world as events.
package gateway
