package csvtrace

import (
	"bufio"
	"bytes"
	"io"
)

// lineReader yields the non-empty lines of a text.
type lineReader struct {
	scanner  *bufio.Scanner
	maxLines int

	text   []byte // UTF-8, valid until the next call of next
	number int    // counted from 1
	err    error  // why next returned false, unless the text had ended
}

// blank is the characters that an empty row may hold: spaces, separators, quotes, a Markdown fence and DOS's end of file.
const blank = " \t,;|\"`\x1a"

func newLineReader(text io.Reader, maxLines int) *lineReader {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, maxLineBytes+len("\r\n"))
	scanner.Split(scanLine)
	return &lineReader{scanner: scanner, maxLines: maxLines}
}

func (l *lineReader) next() bool {
	// After a failed read, the scanner still yields the part of a line that it has.
	for l.scanner.Scan() && l.scanner.Err() == nil {
		l.number++
		if l.number > l.maxLines {
			l.err = atLine(l.number, overLimit(int64(l.maxLines), "lines"))
			return false
		}
		// Concatenated files have a byte order mark at the start of each part.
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
	case end < 0, !atEOF && string(data[end:]) == "\r": // an LF may follow
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
