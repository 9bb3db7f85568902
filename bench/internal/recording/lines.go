package recording

import (
	"bufio"
	"bytes"
	"io"
)

// lines yields the lines of a text that are not empty.
type lines struct {
	scanner  *bufio.Scanner
	maxLines int

	text   []byte // UTF-8, valid until the next call of next
	number int    // counted from 1
	err    error  // why next returned false, unless the text had ended
}

// blank is what a row without values may hold, with a Markdown fence and DOS's end of file.
const blank = " \t,;|\"`\x1a"

func newLines(text io.Reader, maxLines int) *lines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, maxLineBytes+len("\r\n"))
	scanner.Split(scanLine)
	return &lines{scanner: scanner, maxLines: maxLines}
}

func (l *lines) next() bool {
	// After a failed read, the scanner still yields the part of a line that it has.
	for l.scanner.Scan() && l.scanner.Err() == nil {
		if l.number++; l.number > l.maxLines {
			l.err = atLine(l.number, tooMuch(int64(l.maxLines), "lines"))
			return false
		}
		// Files joined end to end have a byte order mark at each seam.
		l.text = bytes.TrimPrefix(l.scanner.Bytes(), []byte("\ufeff"))
		if len(bytes.TrimLeft(l.text, blank)) > 0 {
			return true
		}
	}
	if err := l.scanner.Err(); err != nil {
		l.err = atLine(l.number+1, explain(err))
	}
	return false
}

// scanLine is a [bufio.SplitFunc] for lines that end in LF, CRLF or CR.
func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, !atEOF && string(data[end:]) == "\r":
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
