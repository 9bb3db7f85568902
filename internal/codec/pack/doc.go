// Package pack is MessagePack made fit for replication: equal values give equal bytes, references are translated, and
// hostile input is refused before anything is allocated for it. Messages use it, and fields that are maps or slices.
//
// A struct is an array of its fields, unless its [Type] is Named. "The library" is vmihailenco/msgpack. It reads and
// writes the leaves; this package walks the containers, since the library would allocate whatever a header asks for,
// and follow a cycle for ever.
package pack
