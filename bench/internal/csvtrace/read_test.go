package csvtrace

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const sample = "tick,id,x,yaw:angle9,gun:enum\n0,1,-5,511,2\n0,7,12,0,3\n2,1,1000,90,2\n"

var sampleTrace = &Trace{
	Fields: []Field{{Name: "x"}, {Name: "yaw", AngleBits: 9}, {Name: "gun", Enum: true}},
	Snapshots: []Snapshot{
		{Tick: 0, IDs: []int64{1, 7}, Values: []int32{-5, 511, 2, 12, 0, 3}},
		{Tick: 2, IDs: []int64{1}, Values: []int32{1000, 90, 2}},
	},
}

func edited(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(sample) }

func gzipped(t testing.TB, text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func encoded(t testing.TB, e encoding.Encoding, text string) string {
	file, err := e.NewEncoder().String(text)
	require.NoError(t, err)
	return file
}

// spellings are the sample as people save it.
func spellings(t testing.TB) map[string]string {
	return map[string]string{
		"plain":             sample,
		"gzip":              gzipped(t, sample),
		"two gzip members":  gzipped(t, sample[:40]) + gzipped(t, sample[40:]),
		"BOM":               "\ufeff" + sample,
		"UTF-16 LE in gzip": gzipped(t, encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), sample)),
		"UTF-16 BE":         encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), sample),
		"Windows-1252":      edited("1000", "1\xa0000"),
		"CRLF":              edited("\n", "\r\n"),
		"CR":                edited("\n", "\r"),
		"no last line end":  strings.TrimSpace(sample),
		"semicolons":        edited(",", ";", "12", "12,0"),
		"tabs":              edited(",", "\t"),
		"sep line":          "sep=~\n" + edited(",", "~"),
		"title":             "Moves by tick and id\n\"Tuesday, 5\" wide\n\n" + sample,
		"empty rows":        "\n" + edited("\n", "\n \n,,,,\n\u00a0\n"),
		"comments":          "# " + sample + "# the end\n",
		"Markdown fence":    "```csv\n" + sample + "```\n",
		"spaces":            edited(",", " , ", "\n", " \n "),
		"quotes and spaces": `"` + edited(",", `" , "`, "\n", "\" \n\""),
		"rows as one cell":  `"` + edited("\n", "\"\n\""),
		"upper case":        strings.ToUpper(sample),
		"trailing commas":   edited("\n", ",,\n"),
		"row index":         edited("tick", ",tick", "\n0", "\n8,0", "\n2", "\n9,2"),
		"joined files":      edited("\n2", "\n\ufefftick,id,x,yaw:angle9,gun:enum\n2"),
		"floats":            edited("12", "12.0"),
		"unwrapped angles":  edited("511", "-1", "90", "602"),
		"any order":         "x,id,yaw:angle9,gun:enum,tick\n1000,1,90,2,2\n12,7,0,3,0\n-5,1,511,2,0\n",
	}
}

func TestReadTakesFilesAsPeopleSaveThem(t *testing.T) {
	for name, file := range spellings(t) {
		t.Run(name, func(t *testing.T) {
			for _, r := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
				got, err := Read(r)
				require.NoError(t, err)
				assert.Equal(t, sampleTrace, got)
			}
		})
	}
}

func TestEveryEncodingGivesTheSameValues(t *testing.T) {
	const table = "tick,id,Höhe,hähe,voilà\u00a0\n0,1,1\u00a0000,\u00a0-2\u00a0,3’000\n\u00a0\n# café\n0,2,4,5,6\n"
	want := &Trace{
		Fields:    []Field{{Name: "höhe"}, {Name: "hähe"}, {Name: "voilà"}},
		Snapshots: []Snapshot{{IDs: []int64{1, 2}, Values: []int32{1000, -2, 3000, 4, 5, 6}}},
	}
	for name, e := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"Windows-1252":   charmap.Windows1252,
		"UTF-16 LE":      unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":      unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			// Empty lines put the first non-ASCII letter at the start, across the end of a 4 KiB buffer, and deep in the file.
			for _, emptyLines := range []int{0, 4095 - strings.Index(table, "ö"), 20_000} {
				file := encoded(t, e, strings.Repeat("\n", emptyLines)+table)
				for _, r := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
					got, err := Read(r)
					require.NoError(t, err)
					assert.Equal(t, want, got)
				}
			}
			_, err := Read(strings.NewReader(encoded(t, e, edited("0,7", "0,é7"))))
			assert.ErrorContains(t, err, `line 3: "é7" in column "id" is not a plain number`)
		})
	}
}

// notText are files that a user may take for CSV text.
func notText(t testing.TB) map[string]string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	member, err := w.Create("walk.csv")
	require.NoError(t, err)
	_, err = io.WriteString(member, sample)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return map[string]string{
		"zip or xlsx":        archive.String(),
		"start of a zip":     "PK\x03\x04",
		"xls":                "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00\x00",
		"program":            "\x7fELF\x00\x00",
		"gzipped twice":      gzipped(t, gzipped(t, sample)),
		"unmarked UTF-16 LE": encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), sample),
		"unmarked UTF-16 BE": encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), sample),
		"UTF-32 LE":          encoded(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), sample),
		"UTF-32 BE":          encoded(t, utf32.UTF32(utf32.BigEndian, utf32.UseBOM), sample),
	}
}

func TestReadRefusesWhatIsNotText(t *testing.T) {
	for name, file := range notText(t) {
		_, err := Read(strings.NewReader(file))
		assert.EqualError(t, err, "line 1: the file is not CSV text; unpack it, or save it as CSV in UTF-8, plain or gzipped", name)
	}
}

// mistakes maps part of an error message to a file that causes it.
func mistakes(t testing.TB) map[string]string {
	zipped := gzipped(t, sample)
	return map[string]string{
		`the file is empty; start the table`:                       "\n\n",
		`line 2: no rows follow the header; add`:                   "\ntick,id,x\n\n",
		`line 1: "0,1,5" is no header, as it has no column "tick"`: "0,1,5\n1,1,6\n",
		`line 2: "tick;who;x" is no header`:                        "Title\ntick;who;x\n0;1;5\n",
		`line 1: the header has no fields`:                         "tick,id\n0,1\n",
		`line 1: columns 3 and 5 are both called "x"; rename`:      edited("gun", "X"),
		`line 1: columns 2 and 3 are both called "id"`:             edited("x", "id"),
		`line 1: column "yaw:angle32" needs a width from 1 to 31`:  edited("angle9", "angle32"),
		`line 1: column "yaw:angle0" needs a width`:                edited("angle9", "angle0"),
		`line 1: column "yaw:angle" needs a width`:                 edited("angle9", "angle"),
		`line 1: column "gun:text" is of an unknown kind; write`:   edited("enum", "text"),
		`line 1: column ":enum" has no name`:                       edited("gun", ""),
		`line 3: "1.5" in column "x" has a fraction; scale`:        edited("12", "1.5", "\n", "\r\n"),
		`line 3: "1.234" in column "x" is ambiguous`:               edited("12", "1.234", "\n", "\r"),
		`line 3: "2147483648" in column "x" does not fit`:          edited("12", "2147483648"),
		`line 4: "#N/A" in column "tick" is not a plain number`:    edited("\n2", "\n#N/A"),
		`line 3: column "x" is empty; fill`:                        edited("12", "", ",", "\t"),
		`line 3: tick 0 and id 1 are also on line 2; keep one`:     edited("0,7", "0,1"),
		`line 3: "0,7,0,3" has 4 of the 5 cells`:                   edited("12,", ""),
		`line 3: "3" is in column 6, which has no name`:            edited("12", "1,234"),
		`line 3: "0,7,\"12,0,3" has a stray or unclosed quote`:     edited("12", `"12`),
		`cut short (unexpected EOF); copy`:                         zipped[:len(zipped)-15],
		`the gzip file is cut short`:                               zipped[:4],
		`the gzip file is damaged`:                                 zipped[:len(zipped)-8] + "checksum",
	}
}

func TestReadNamesLineValueCauseAndFix(t *testing.T) {
	for want, file := range mistakes(t) {
		_, err := Read(strings.NewReader(file))
		assert.ErrorContains(t, err, want)
	}
}

func TestReadPassesOnTheReadersError(t *testing.T) {
	for _, good := range []int{0, 10, len(sample) - 4} {
		_, err := Read(io.MultiReader(strings.NewReader(sample[:good]), iotest.ErrReader(assert.AnError)))
		assert.ErrorIs(t, err, assert.AnError)
	}
}

func TestReadKeepsToItsFieldLimit(t *testing.T) {
	header := "tick,id"
	for i := range maxFields {
		header += fmt.Sprint(",f", i)
	}
	got, err := Read(strings.NewReader(header + "\n0,0" + strings.Repeat(",1", maxFields)))
	require.NoError(t, err)
	assert.Len(t, got.Fields, maxFields)
	_, err = Read(strings.NewReader(header + ",more\n"))
	assert.ErrorContains(t, err, "line 1: the header has more than the limit of 256 fields")
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(1, len(p)/len(e)))), nil
}

func TestReadStopsAnEndlessFile(t *testing.T) {
	for want, text := range map[string]endless{
		"line 5: the line is longer than the limit of 64 KiB":           "1",
		"line 5001: the file holds more than the limit of 5000 lines":   "\n",
		"line 22: the file holds more than the limit of 100 cells":      "0,1,2,3,4\n",
		"the file holds more than the limit of 1 MiB of text; keep few": endless(strings.Repeat(" ", 511) + "\n"),
	} {
		file := io.MultiReader(strings.NewReader(sample), text)
		_, err := read(file, limits{bytes: 1 << 20, lines: 5000, cells: 100})
		assert.ErrorContains(t, err, want)
	}
}

func TestReadLimitsTheDecompressedSize(t *testing.T) {
	file := gzipped(t, sample+strings.Repeat(strings.Repeat(" ", 1023)+"\n", 1024))
	_, err := read(strings.NewReader(file), limits{bytes: 1 << 20, lines: 5000, cells: 100})
	assert.ErrorContains(t, err, "limit of 1 MiB")
}

func FuzzRead(f *testing.F) {
	for _, files := range []map[string]string{spellings(f), mistakes(f), notText(f)} {
		for _, file := range files {
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, file string) {
		got, err := read(strings.NewReader(file), limits{bytes: 1 << 20, lines: 1 << 12, cells: 1 << 14})
		if err != nil {
			require.Nil(t, got)
			require.Contains(t, err.Error(), "; ", "every message has a fix")
			return
		}
		require.NotEmpty(t, got.Fields)
		require.NotEmpty(t, got.Snapshots)
		for i, snapshot := range got.Snapshots {
			require.True(t, i == 0 || got.Snapshots[i-1].Tick < snapshot.Tick)
			require.NotEmpty(t, snapshot.IDs)
			require.IsIncreasing(t, snapshot.IDs)
			require.Len(t, snapshot.Values, len(snapshot.IDs)*len(got.Fields))
		}
	})
}
