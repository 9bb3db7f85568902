// Package snapshot replicates rows from a server to its clients. It knows
// entities by index alone, and touches no world.
//
// The server captures each entity once into a [Store]. A [Sender] per client
// knows which snapshots of which entities that client holds, and a [Receiver]
// holds them. A client's entities sit in views of 64, a bit each, so that choosing what
// to send and against which baseline takes a few word operations a view. Records
// hold nothing that depends on the client, so each is encoded once and spliced.
//
// The state in a datagram is, in bits,
//
//	present   1; nothing follows a 0
//	snapshot  16
//	book      4: which code tables the records use
//	part      which of the snapshot's datagrams this is
//	segments  each behind a 1 bit; then a 0 bit
//	complete  1: this is the last part, and every entity that was left out is unchanged
//
// and a segment is
//
//	view      the distance from the one after the last segment's
//	basis     1 bit if it is the last segment's; else removal, or baseline age and whether paired
//	members   which of the view's seats
//	records   one for each; without a baseline it starts with the entity's header
//
// In a mixed view, a removal and a header each follow their entity's index.
// Code tables and records that are too large for a datagram go by a reliable channel.
package snapshot
