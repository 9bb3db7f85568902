// Package uplink carries what a client writes, its inputs and its
// ClientAuthoritative components, to the server, and applies it there.
// A client has a [Sender]; the server has a [Receiver] for each client.
//
// Each component of each entity is a stream of rows, one for every tick. A datagram
// repeats the rows that could still arrive in time. A row with a press or sum is sent again
// until it is acknowledged or too old, and the server applies it late. A datagram's state is, in bits,
//
//	present  1; nothing follows a 0
//	tick     16: that of each record's last row
//	records  each behind a 1 bit; then a 0 bit
//
// and a record is
//
//	stream  the entity's index, the component, and the epoch (12)
//	length  of the rest, so that a record for a stream that has ended can be skipped
//	count   of rows
//	age     of the acknowledged row that the first builds on, or 0; see baseline.go
//	rows    each building on those before it
//
// The server starts a new epoch whenever it hands a component over or overrules its
// owner, and so ignores what the owner wrote before it learnt of that.
package uplink
