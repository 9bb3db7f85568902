package csvtrace

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// maxPreamble is how many non-empty lines may come before the header.
	maxPreamble = 100
	headerHint  = `start the table with a line such as "tick,id,x,y", separated by commas, semicolons or tabs`
)

var errNotText = errors.New("the file is not CSV text; unpack it, or save it as CSV in UTF-8, plain or gzipped")

// isBinary reports whether c is one of the control characters that no text file holds, NUL to ACK.
func isBinary(c rune) bool { return c < '\a' }

// header is the parsed header line, with the splitter for its separator.
type header struct {
	*splitter
	line     int
	names    []string // in lower case, up to the last column that has one
	tick, id int      // column indices, or -1 if missing
	fields   []Field
	columns  []int // each field's column index
}

// findHeader reads up to the first line in which some separator yields the columns tick and id. If there is none, its error
// quotes the line that came closest.
func findHeader(lines *lineReader) (*header, error) {
	separators := ",;\t|"
	failure := errors.New("the file is empty; " + headerHint)
	mostFound := -1
	for i := 0; i <= maxPreamble && lines.next(); i++ {
		text := lines.text
		if bytes.ContainsFunc(text, isBinary) {
			return nil, atLine(lines.number, errNotText)
		}
		// Excel's "sep=;" line names the separator.
		if declared, ok := bytes.CutPrefix(text, []byte("sep=")); ok && i == 0 && utf8.RuneCount(declared) == 1 {
			separators = string(declared) + separators
			continue
		}
		for _, separator := range separators {
			h := newHeader(text, lines.number, separator)
			missing := h.missing()
			if len(missing) == 0 {
				if err := h.parseFields(); err != nil {
					return nil, atLine(h.line, err)
				}
				return h, nil
			}
			if found := 2 - len(missing); found > mostFound {
				mostFound = found
				failure = atLine(h.line, fmt.Errorf("%s is no header, as it has no column %s; %s",
					quote(string(text)), strings.Join(missing, " or "), headerHint))
			}
		}
	}
	if lines.err != nil {
		return nil, lines.err
	}
	return nil, failure
}

func newHeader(text []byte, line int, separator rune) *header {
	h := &header{splitter: newSplitter(separator), line: line}
	// NumPy writes its header as a comment. A line that is not valid CSV has no cells.
	cells, _ := h.split(bytes.TrimLeft(text, "# "))
	for _, cell := range trimEmpty(cells) {
		h.names = append(h.names, strings.ToLower(cell))
	}
	h.tick, h.id = slices.Index(h.names, "tick"), slices.Index(h.names, "id")
	return h
}

// missing returns, quoted, those of tick and id that the header lacks.
func (h *header) missing() (names []string) {
	if h.tick < 0 {
		names = append(names, `"tick"`)
	}
	if h.id < 0 {
		names = append(names, `"id"`)
	}
	return names
}

func (h *header) parseFields() error {
	seen := map[string]int{"tick": h.tick, "id": h.id}
	for column, name := range h.names {
		if name == "" || column == h.tick || column == h.id {
			continue
		}
		if len(h.fields) == maxFields {
			return fmt.Errorf("the header has more than the limit of %d fields; remove some columns", maxFields)
		}
		field, err := parseField(name)
		if err != nil {
			return fmt.Errorf("column %s %w", quote(name), err)
		}
		if other, ok := seen[field.Name]; ok {
			return fmt.Errorf("columns %d and %d are both called %s; rename or remove one", other+1, column+1, quote(field.Name))
		}
		seen[field.Name] = column
		h.fields = append(h.fields, field)
		h.columns = append(h.columns, column)
	}
	if len(h.fields) == 0 {
		return errors.New("the header has no fields beside tick and id; " + headerHint)
	}
	return nil
}

func parseField(column string) (Field, error) {
	name, kind, _ := strings.Cut(column, ":")
	field := Field{Name: strings.TrimSpace(name)}
	kind = strings.TrimSpace(kind)
	width, isAngle := strings.CutPrefix(kind, "angle")
	switch {
	case field.Name == "":
		return field, errors.New("has no name; put one before the colon")
	case isAngle:
		bits, err := strconv.Atoi(strings.TrimSpace(width))
		if err != nil || bits < 1 || bits > 31 {
			return field, errors.New("needs a width from 1 to 31 bits; write angle9 for an angle that wraps at 512")
		}
		field.AngleBits = bits
	case kind == "enum":
		field.Enum = true
	case kind != "":
		return field, errors.New("is of an unknown kind; write name, name:enum or name:angleN")
	}
	return field, nil
}
