//go:build !js

// Hello is the smallest whole game: a server, and two players who walk over UDP for a second.
// With -web it serves the game to browsers instead, which index.html plays through the TypeScript package.
package main
