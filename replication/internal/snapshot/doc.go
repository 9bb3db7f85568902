// Package snapshot replicates rows from a server to its clients. It knows entities by index
// alone, and touches no world. Packages serverworld and clientworld connect it to one.
//
// The server captures each entity once into a [Store]. A [Sender] per client knows which snapshots of
// which entities that client holds, and a [Receiver] holds them. A client's entities are in groups of
// 64 slots, with a bit for each, so that choosing what to send and against which baseline takes a few
// word operations a group. Records hold nothing that depends on the client, so an [Encoder] encodes
// each once, and senders copy its bits into their datagrams.
//
// The state in a datagram is, in bits,
//
//	present   1; nothing follows a 0
//	snapshot  16
//	version   4: which code tables the records use
//	part      which of the snapshot's datagrams this is
//	segments  each behind a 1 bit; then a 0 bit
//	complete  1: this is the last part, and every entity that was left out is unchanged
//
// and a segment is
//
//	group     the distance from the one after the last segment's
//	baseline  1 bit if it is the last segment's; else removal and whether by a despawn, or the age and whether it is a pair of rows
//	members   which of the group's slots
//	records   one for each; without a baseline it starts with the entity's header, family and initial row
//
// In a sparse group, a removal and a header each follow their entity's index.
// Code tables and oversize records go by a reliable channel, as reliable.go describes.
package snapshot
