// Package record shows a game to those who take no part in it: later, from a file, or live, as spectators.
// Both ways end in an ordinary client, so drawing, callbacks and messages work as in a live game.
//
//   - Write what a server's observers are sent: [Start], then [Recorder.Stop] and [Recorder.Wait]
//   - Play a file: [Open], [NewPlayback], then [Playback.Update] once a frame, and draw the world
//   - Pause, change speed or jump: [Playback.SetSpeed], [Playback.SeekTo]
//   - Read a file without the game's code: [Recording.Frames]
//   - Show players the last seconds again, for a goal or a kill-cam: [NewWindow], [Window.Replay], and on their side [OnReplay]
//   - Let any number of clients watch live, with an optional delay: [NewRelay], [Relay.Server], [Relay.Update]
//
// A file describes itself, and opens in every later release and in later builds of its game.
// It is specified in https://github.com/oyako-net/oyako/blob/main/docs/internals/recording-format.md.
package record
