package csvtrace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// table collects the rows below the header, in the order of the file.
type table struct {
	*header
	maxCells, cells int
	keys            []rowKey
	values          []int32 // len(fields) for each row
}

// rowKey identifies a row. line is its line in the file, and row its index in table.values.
type rowKey struct {
	tick, id  int64
	line, row int32
}

// spreadsheetError matches a row that starts with a cell such as #N/A, which must not be skipped as a comment.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?]|#+[,;\t])`)

// add checks and stores one line. It skips comments, empty rows and repeats of the header.
func (t *table) add(text []byte, line int) error {
	if text[0] == '#' && !spreadsheetError.Match(text) {
		return nil
	}
	cells, err := t.split(text)
	if err != nil {
		return err
	}
	t.cells += len(cells)
	if t.cells > t.maxCells {
		return overLimit(int64(t.maxCells), "cells")
	}
	if named := trimEmpty(cells); len(named) == 0 || slices.EqualFunc(named, t.names, strings.EqualFold) {
		return nil
	}
	if len(cells) < len(t.names) {
		return fmt.Errorf("%s has %d of the %d cells that the header on line %d names; complete or remove the row",
			quote(string(text)), len(cells), len(t.names), t.line)
	}
	// Column 0 may be an unnamed row index.
	for column := 1; column < len(cells); column++ {
		if cells[column] != "" && (column >= len(t.names) || t.names[column] == "") {
			return fmt.Errorf("%s is in column %d, which has no name on line %d; name the column, or remove the extra cell or separator",
				quote(cells[column]), column+1, t.line)
		}
	}
	return t.parse(cells, line)
}

func (t *table) parse(cells []string, line int) (err error) {
	k := rowKey{line: int32(line), row: int32(len(t.keys))}
	k.tick, err = t.number(cells, t.tick, 64)
	if err != nil {
		return err
	}
	k.id, err = t.number(cells, t.id, 64)
	if err != nil {
		return err
	}
	t.keys = append(t.keys, k)
	for i, column := range t.columns {
		value, err := t.number(cells, column, 32)
		if err != nil {
			return err
		}
		if bits := t.fields[i].AngleBits; bits > 0 {
			value &= 1<<bits - 1
		}
		t.values = append(t.values, int32(value))
	}
	return nil
}

func (t *table) number(cells []string, column, bits int) (int64, error) {
	if cells[column] == "" {
		return 0, fmt.Errorf("column %s is empty; fill it in, or remove the row if the entity is absent", quote(t.names[column]))
	}
	n, err := parseInteger(cells[column], bits)
	if err != nil {
		return 0, fmt.Errorf("%s in column %s %w", quote(cells[column]), quote(t.names[column]), err)
	}
	return n, nil
}

// snapshots sorts the rows and groups them by tick.
func (t *table) snapshots() ([]Snapshot, error) {
	slices.SortFunc(t.keys, func(a, b rowKey) int {
		return cmp.Or(cmp.Compare(a.tick, b.tick), cmp.Compare(a.id, b.id), cmp.Compare(a.line, b.line))
	})
	width := len(t.fields)
	ids, values := make([]int64, 0, len(t.keys)), make([]int32, 0, len(t.values))
	var snapshots []Snapshot
	first := 0 // index of the current tick's first key
	for i, k := range t.keys {
		if i > first && k.id == t.keys[i-1].id {
			return nil, atLine(int(k.line), fmt.Errorf(
				"tick %d and id %d are also on line %d; keep one row for each entity at each tick", k.tick, k.id, t.keys[i-1].line))
		}
		ids = append(ids, k.id)
		values = append(values, t.values[int(k.row)*width:][:width]...)
		if i+1 == len(t.keys) || t.keys[i+1].tick != k.tick {
			snapshots = append(snapshots, Snapshot{Tick: k.tick, IDs: slices.Clip(ids[first:]), Values: slices.Clip(values[first*width:])})
			first = i + 1
		}
	}
	return snapshots, nil
}
