// Package predict runs a client's entities ahead of the server. It records their state and the
// player's inputs at each tick, compares the record with what the server confirms, and after a
// misprediction rewinds and replays.
//
// Package clientworld owns the [Predictor], and decides which entities it has.
package predict
