// Package thin is a client for load tests, so cheap that one core runs thousands.
//
// To a server it is a player like any other: it joins, acknowledges what it is sent,
// keeps its clock ahead and sends an input for every tick. But it has no world. It
// decodes snapshots only until it has found an entity of its own with the input. From
// then on it ignores messages, changes of level, and the loss of that entity.
// It does not send a lost press again.
//
//   - Join: [NewClient]
//   - Play: set [Client.Input], and call [Client.Update] once a tick
//   - Leave: [Client.Close]
package thin
