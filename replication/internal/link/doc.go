// Package link adds sequence numbers, acks, congestion control and message channels to a connection.
// It is the same on both sides, and reads no clock. A link outlives its connection: to it, a resumed
// session is only an outage. Package session drives it; snapshot and uplink write the state.
//
// A datagram is, in bits,
//
//	version    8
//	sequence   16
//	acks       1, set in the first datagram of a flush, where there follow: the newest sequence
//	           received (16), how long ago it came (ms), then the lengths of alternating ranges
//	           of received and missing datagrams, counting down from it
//	state      the caller's
//	fragments  of messages, in the space that the state leaves: each behind a 1 bit, then a 0 bit
//
// Everything before the state is written and read in header.go, and the fragments in fragment.go.
package link
