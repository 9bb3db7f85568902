// Package format is what a recording holds, as plain data, for tools that read one without the game's code.
// A game needs none of it. Package record's Recording has the header, and yields each frame.
//
//   - List a game's components, kinds and messages: [Header]
//   - Follow its entities and messages: [Frame], [Entity], [Event]
//   - Turn a [Value] into the number that it stands for: [Field.Float]
//
// Nothing here is changed once it has been read, so any goroutine may share it.
package format
