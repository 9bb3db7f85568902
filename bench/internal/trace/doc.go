// Package trace plays movement from a file through a real server and client, and counts the bytes. The
// command "bench trace" calls [PlayCSV] for a CSV trace, and [NewGame] and [Game.Play] for a game's recording.
package trace
