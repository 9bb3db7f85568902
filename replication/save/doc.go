// Package save stores a server's world, and loads it into a new server, also in a later build of the game.
//
//   - Copy the world, which holds the game up only briefly: [Take]
//   - Write the copy, on any goroutine: [Copy.WriteFile], [Copy.WriteTo]
//   - Start a server from it: [Load]
//   - Add components that never travel, or leave out kinds and fields: [Options]
//   - Hear of a saved player who does not come back: [Options.OnAbsent]
//   - Load what an earlier build saved: [Options.Renamed], [Options.Convert], [Leftover], [Loss]
//
// A file describes itself, and opens in every later release.
// It is specified in https://github.com/oyako-net/oyako/blob/main/docs/internals/save-format.md.
package save
