export type { Client, Events, Stats } from "./client.js";
export { type ConnectOptions, connect } from "./connect.js";
export { type ErrorCode, OyakoError } from "./errors.js";
export type { AnyGame, Entity, Game, Tick, Writes } from "./game.js";
export { createRoom, type JoinRequest, join, type LobbyOptions, listRooms, type Room } from "./lobby.js";
export type { Schema } from "./protocol.js";
