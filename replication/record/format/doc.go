// Package format is what a recording holds, as plain data, for tools that read one without the game's code.
// A game needs none of it. Package record's Recording has the [Header], and yields each [Frame].
//
// Nothing here is changed once it has been read, so any goroutine may share it.
package format
