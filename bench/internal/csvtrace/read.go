package csvtrace

import (
	"errors"
	"fmt"
	"io"
)

// Trace is the state of some entities over time. It has at least one field and one snapshot.
type Trace struct {
	// Fields are in the order of their columns.
	Fields []Field
	// Snapshots are in ascending order of tick. A tick without rows has none.
	Snapshots []Snapshot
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

// Snapshot holds the entities that exist at one tick.
type Snapshot struct {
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

// Read reads a whole trace. An error names the line, the cause and the fix.
func Read(r io.Reader) (*Trace, error) {
	return read(r, limits{bytes: 256 << 20, lines: 1 << 24, cells: 1 << 24})
}

func read(r io.Reader, limit limits) (*Trace, error) {
	file, err := gunzip(r)
	if err != nil {
		return nil, explain(err)
	}
	lines := newLineReader(decode(&sizeLimiter{r: file, limit: limit.bytes}), limit.lines)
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
	snapshots, err := rows.snapshots()
	if err != nil {
		return nil, err
	}
	return &Trace{Fields: header.fields, Snapshots: snapshots}, nil
}

func atLine(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }

// quote quotes the start of some text from the file, for a message.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}

func overLimit(limit int64, unit string) error {
	return fmt.Errorf("the file holds more than the limit of %d %s; keep fewer ticks or fields", limit, unit)
}
