// Package recording reads recordings of movement from CSV files.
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
package recording

import (
	"errors"
	"fmt"
	"io"
)

// Recording is the state of some entities over time. It has at least one field and one frame.
type Recording struct {
	// Fields are in the order of their columns.
	Fields []Field
	// Frames are in ascending order of tick. A tick without rows has no frame.
	Frames []Frame
}

// Field describes one of an entity's values.
type Field struct {
	// Name is unique, in lower case, and without its ":angleN" or ":enum".
	Name string
	// AngleBits is 0, or 1 to 31 for an angle, whose values are wrapped into [0, 2^AngleBits).
	AngleBits int
	// Enum says that values are labels, not magnitudes.
	Enum bool
}

// Frame holds the entities that exist at one tick.
type Frame struct {
	Tick int64
	// IDs are in ascending order.
	IDs []int64
	// Values holds one value per field for the first id, then for the second, and so on.
	Values []int32
}

const (
	maxFields    = 256
	maxLineBytes = 64 << 10
)

// limits bound the time and memory that a whole file takes.
type limits struct {
	bytes        int64 // decompressed
	lines, cells int
}

// Read reads a whole recording. An error names the line, the cause and the mend.
func Read(r io.Reader) (*Recording, error) {
	return read(r, limits{bytes: 256 << 20, lines: 1 << 24, cells: 1 << 24})
}

func read(r io.Reader, limit limits) (*Recording, error) {
	file, err := gunzip(r)
	if err != nil {
		return nil, explain(err)
	}
	lines := newLines(decode(&capped{r: file, limit: limit.bytes}), limit.lines)
	header, err := findHeader(lines)
	if err != nil {
		return nil, err
	}
	rows := table{header: header, maxCells: limit.cells}
	for lines.next() {
		if err := rows.add(lines.text, lines.number); err != nil {
			return nil, atLine(lines.number, err)
		}
	}
	if lines.err != nil {
		return nil, lines.err
	}
	if len(rows.keys) == 0 {
		return nil, atLine(header.line, errors.New("no rows follow the header; add one for each entity at each tick"))
	}
	frames, err := rows.frames()
	if err != nil {
		return nil, err
	}
	return &Recording{Fields: header.fields, Frames: frames}, nil
}

func atLine(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }

// show quotes the start of some text from the file, for a message.
func show(text string) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}

func tooMuch(limit int64, unit string) error {
	return fmt.Errorf("the file holds more than the limit of %d %s; keep fewer ticks or fields", limit, unit)
}
