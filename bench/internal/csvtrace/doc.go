// Package csvtrace reads traces of movement from CSV files, for the command "bench trace".
//
// The header names the columns tick and id, in any place, and the fields. Each
// row holds one entity at one tick, as whole numbers, and rows may come in any order:
//
//	tick,id,x,vx,yaw:angle9,weapon:enum
//	0,1,895,-256,242,9
//
// A field called name:angleN wraps at 2^N, and name:enum is not a magnitude.
//
// A file may be gzipped. Its text is UTF-8, Windows-1252, or UTF-16 with a byte order mark, and
// is separated by commas, semicolons, tabs or bars. Lines above the header, empty rows,
// # comments, repeated headers and an unnamed first column (a row index) are ignored.
//
// A file may hold 256 fields, 2^24 cells, 2^24 lines of up to 64 KiB, and 256 MiB once decompressed.
package csvtrace
