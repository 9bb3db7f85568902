// Package tuple is the workloads' rows as tinylib/msgp encodes them fastest: as generated tuples.
package tuple
