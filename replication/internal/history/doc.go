// Package history holds the recent rows of many entities, so that both sides of a connection can look up a baseline,
// and a client the rows around the moment that it shows.
//
// Each entity has a slot, and 64 slots are a block. A slot holds only its newest row. When that is replaced,
// the old one moves to the log of the snapshot that replaced it. So an entity at rest takes one row, and its row as
// of a past snapshot is in the first later log that has the slot, or else is the newest.
package history
