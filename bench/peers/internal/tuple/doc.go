// Package tuple is a crowd's rows as tinylib/msgp encodes them fastest: as generated tuples.
package tuple
