// Package netutil is the plumbing that the transports, netsim and the lobby share. It imports only the standard library.
package netutil
