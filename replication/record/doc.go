// Package record shows a game to those who take no part in it: later, from a file, or live, as spectators.
//
// A [Recorder] writes what a server's observers are sent:
//
//	recorder := record.Start(srv, file, nil)
//	...
//	recorder.Stop()
//	err := recorder.Wait(ctx)
//
// A [Playback] plays that into an ordinary client, so drawing, callbacks and messages work as in a live game:
//
//	recording, err := record.Open(file, size)
//	playback, err := record.NewPlayback(game, world, recording, nil)
//	err = playback.Update(time.Now()) // once a frame, and then draw the world
//
// A [Relay] does the same without a file, for any number of clients, with an optional delay.
//
// A file describes itself, and opens in every later release and in later builds of its game.
// It is specified in
// https://github.com/oyako-net/oyako/blob/main/docs/recordings.md.
package record
