// Package bitstats counts what each bit of a datagram was spent on, for the inspector. The packages that own
// a piece of the wire format run their readers over the datagram, and charge the bits that they read to an [Item].
package bitstats
