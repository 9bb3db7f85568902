// Package client is all that a client does in an Update: it reads datagrams, keeps the clocks, runs the ticks that
// are due, sends inputs and shows the result. replication.Client is its public face. The gateway runs one for each
// client of the open protocol, and the inspector and playback reach into one.
package client
