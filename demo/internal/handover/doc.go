// Package handover lets a player-hosted game go on under another player when its host leaves.
// It uses only Oyako's public API: saves, keys and requests.
//
//  1. The host picks a successor among the players, and sends it a save every second.
//  2. Once the first has arrived, it tells every player where the successor listens.
//  3. A host who quits pauses the game, sends a last save, and waits for the confirmation. One who crashes just falls silent.
//  4. The successor loads its newest save into a new server, and keeps that paused until the others are back.
//  5. Each player joins with a new client. Its key gives it its entities, and it copies in what only its old client knew.
//
// game.go has what travels, host.go the server's side, player.go the client's side, and token.go the proof of a key.
//
// There is no election. A successor that is cut off from a living host cannot tell that from a crash, and goes on alone.
package handover
