package recording

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// otherFormats are what a user may pass for a CSV file, by their first bytes.
var otherFormats = []struct{ magic, name string }{
	{"PK\x03\x04", "a zip archive or a workbook"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd"},
	{"\xfd7zXZ", "compressed with xz"},
	{"BZh9", "compressed with bzip2"},
	{"\x1f\x8b", "gzipped twice"},
	{"PAR1", "in Parquet format"},
	{"\xff\xfe\x00\x00", "in UTF-32"},
	{"\x00\x00\xfe\xff", "in UTF-32"},
}

// decode undoes gzip, UTF-16 and a byte order mark.
func decode(r io.Reader, maxBytes int64) (io.Reader, error) {
	in := bufio.NewReader(r)
	start, err := peek(in)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, explain(err)
		}
		in = bufio.NewReader(unzipped)
		if start, err = peek(in); err != nil {
			return nil, err
		}
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(start, []byte(format.magic)) {
			return nil, fmt.Errorf("the file is %s; unpack it or save it as CSV in UTF-8, plain or gzipped", format.name)
		}
	}

	// Without a byte order mark, UTF-16 shows in the zero half of an ASCII character.
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(start, 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.NewReader(&capped{r: in, limit: maxBytes}, unicode.BOMOverride(unmarked)), nil
}

// peek returns enough of the first bytes to tell formats apart.
func peek(in *bufio.Reader) ([]byte, error) {
	start, err := in.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(err)
	}
	return start, nil
}

// explain adds the cause and the mend to an error from reading.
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

// capped fails past its limit, where an [io.LimitedReader] would pass for a whole file.
type capped struct {
	r           io.Reader
	read, limit int64
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.read += int64(n); c.read > c.limit {
		return 0, tooMuch(c.limit>>20, "MiB of text")
	}
	return n, err
}
