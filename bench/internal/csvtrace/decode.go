package csvtrace

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// decode returns r as UTF-8. A byte order mark selects UTF-8 or UTF-16; without one, bytes that are not UTF-8 are
// Windows-1252. html/charset would not do: it judges by the first 1,024 bytes, and in a trace those are often all ASCII.
func decode(r io.Reader) io.Reader {
	notUTF8 := runes.Predicate(func(c rune) bool { return c == utf8.RuneError })
	return transform.NewReader(r, unicode.BOMOverride(runes.If(notUTF8, charmap.Windows1252.NewDecoder(), nil)))
}

// gunzip decompresses r if it is gzipped. It goes by the content, since standard input has no file name.
func gunzip(r io.Reader) (io.Reader, error) {
	in := bufio.NewReader(r)
	start, err := in.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(start) != "\x1f\x8b" {
		return in, nil
	}
	return gzip.NewReader(in)
}

// explain adds the cause and the fix to an error from reading.
func explain(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the gzip file is cut short (%w); copy or compress it again", err)
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum), errors.As(err, new(flate.CorruptInputError)):
		return fmt.Errorf("the gzip file is damaged (%w); copy or compress it again", err)
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("the line is longer than the limit of %d KiB; give a CSV file with one row on each line", maxLineBytes>>10)
	}
	return err
}

// sizeLimiter is a reader that fails after limit bytes. An [io.LimitedReader] would report EOF, and so truncate silently.
type sizeLimiter struct {
	r           io.Reader
	read, limit int64
}

func (c *sizeLimiter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.read += int64(n)
	if c.read > c.limit {
		return 0, overLimit(c.limit>>20, "MiB of text")
	}
	return n, err
}
