// Package load measures a server that has a thousand players in a large crowd. The command
// "bench load" calls [Serve] in one process and [RunClients] in another.
package load
