// Package message carries a game's messages over a link, and keeps each from
// arriving before the entities that it is addressed or refers to. Each side has a
// [Dispatcher]; the server has an [Outbox] for each client, and a client has an [Inbox].
//
// An [Envelope] is, in unsigned varints,
//
//	message  its index
//	target   an entity's id, or 0
//	awaited  a count; if it is not 0, the snapshot and tick of sending, and so many ids
//	body     MessagePack
package message
