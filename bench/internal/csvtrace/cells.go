package csvtrace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// splitter cuts lines into cells. It gives its csv.Reader one line at a time, so
// that a quote left open is reported on its own line and cannot swallow the file.
type splitter struct {
	line bytes.Reader
	csv  *csv.Reader
}

// spaceAfterQuote matches spaces between a closing quote and a separator, which encoding/csv refuses.
var spaceAfterQuote = regexp.MustCompile(`" +([,;|\t])`)

func newSplitter(separator rune) *splitter {
	s := new(splitter)
	s.csv = csv.NewReader(&s.line)
	s.csv.Comma = separator
	s.csv.FieldsPerRecord = -1
	s.csv.ReuseRecord = true
	s.csv.TrimLeadingSpace = separator != '\t' // with tabs, trimming would swallow empty cells
	return s
}

// split returns cells without surrounding space, in a slice that the next call reuses.
func (s *splitter) split(line []byte) ([]string, error) {
	cells, err := s.read(line)
	if errors.Is(err, csv.ErrQuote) {
		cells, err = s.read(spaceAfterQuote.ReplaceAll(line, []byte(`"$1`)))
	}
	// A spreadsheet that missed the separator saves each row as one quoted cell.
	if err == nil && len(cells) == 1 && cells[0] != "" {
		cells, err = s.read([]byte(cells[0]))
	}
	if err != nil {
		return nil, fmt.Errorf("%s has a stray or unclosed quote; put quotes around a whole cell, or remove them", quote(string(line)))
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells, nil
}

func (s *splitter) read(line []byte) ([]string, error) {
	s.line.Reset(bytes.TrimRight(line, " \x1a")) // 0x1a is DOS's end of file
	return s.csv.Read()
}

// trimEmpty drops the empty cells that spreadsheets leave at the end of a row.
func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
