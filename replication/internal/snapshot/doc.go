// Package snapshot replicates rows from a server to its clients. It knows entities by index
// alone, and touches no world. Packages serverworld and clientworld connect it to one.
//
// The server captures each entity once into a [Store]. A [Sender] per client knows which snapshots of which
// entities that client holds, and a [Receiver] holds them. Records hold nothing that depends on the client, so an
// [Encoder] encodes each once for each baseline, and senders copy the bits.
//
// A client has each entity in a slot of a page of 1,024. A direct page has the entities of 1,024 consecutive indices, each
// at its own position, so that clients who see all of it are sent the very same segments. A roster is a page that lists
// entities from anywhere, for a client that sees a small part of the world. What a sender knows of a page is masks,
// with a bit for each slot.
//
// The state in a datagram is, in bits,
//
//	present   1; nothing follows a 0
//	snapshot  16
//	version   4: which code tables the records use
//	part      which of the snapshot's datagrams this is
//	segments  each behind a 1 bit; then a 0 bit
//	complete  1: this is the last part, and every entity that was left out is unchanged
//	predicted 1, only in a game with ecs.PredictedByAll: the same holds of the parts so far, for such entities and the client's own
//
// and a segment is
//
//	section   which words of which page, given from the last segment's
//	baseline  1 bit if it is the last segment's; else its age, whether it is a pair and whether blobs follow; or none; or removal
//	members   which of the section's slots, as members.go describes
//	padding   to a whole byte, if there are 64 members or more and the page is direct
//	records   one for each member: in order of slot, but with a baseline, format by format
//
// A record without a baseline starts with the entity's header, family and initial row. In a roster, that record
// and a removal start with the entity's index. Code tables and oversize records go by a reliable channel, as reliable.go describes.
//
// # Files
//
//	server, once    store.go, ids.go, family.go: the entities; encoder.go, runs.go, records.go, preencode.go, shared.go: their bits
//	server, each    sender.go, view.go, page.go, acks.go: what a client has; send.go, baseline.go, priority.go, motion.go: what it is sent; measure.go, prefetch.go
//	client          receiver.go, read.go, batch.go, progress.go
//	both            wire.go, members.go, decoder.go, reliable.go, full.go: the formats; shape.go, format.go, masks.go
package snapshot
