package record

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/oyako-net/oyako/replication/record/format"
)

// Recording is a file that has been opened. It is safe from any goroutine.
type Recording struct {
	format.Header
	file   io.ReaderAt
	size   int64
	blocks []block // those with frames: at least one
	end    error   // what follows the last of them, or nil for a proper end
}

// block is a label and its place in the file.
type block struct {
	label
	at int64
}

func (b block) after() int64 { return b.at + labelSize + int64(b.size) + sumSize }

// Open reads a recording's header and finds its blocks. The file must stay open while the
// recording is in use. A file that is cut short or damaged opens if at least one block comes before that.
func Open(file io.ReaderAt, size int64) (*Recording, error) {
	r := &Recording{file: file, size: size}
	if err := r.checkSignature(); err != nil {
		return nil, err
	}
	header, err := r.blockAt(int64(signatureSize))
	if err == nil {
		err = r.readHeader(header)
	}
	if err != nil {
		return nil, err
	}
	if r.end = r.findBlocks(header.after()); len(r.blocks) > 0 {
		return r, nil
	} else if r.end != nil {
		return nil, r.end
	}
	return nil, fmt.Errorf("%w: it was stopped before its first snapshot", ErrFormat)
}

func (r *Recording) read(at, size int64) ([]byte, error) {
	if at+size > r.size {
		return nil, fmt.Errorf("%w at byte %d", ErrCutShort, r.size)
	}
	data := make([]byte, size)
	if n, err := r.file.ReadAt(data, at); n < len(data) {
		return nil, fmt.Errorf("reading the recording at byte %d: %w", at, err)
	}
	return data, nil
}

func (r *Recording) checkSignature() error {
	start, err := r.read(0, min(max(r.size, 0), int64(len(magic))))
	if err == nil && string(start) != magic[:len(start)] {
		return fmt.Errorf("%w: it does not start as a recording does", ErrFormat)
	}
	sealed, err := r.read(0, int64(signatureSize))
	if err != nil {
		return err
	}
	data, ok := unseal(sealed)
	if !ok {
		return fmt.Errorf("%w in its first %d bytes: their checksum is wrong", ErrDamaged, signatureSize)
	}
	if v := binary.LittleEndian.Uint16(data[len(magic):]); v != version {
		return fmt.Errorf("%w: it has format %d, and this release knows none after %d; use a later release of Oyako", ErrFormat, v, version)
	}
	return nil
}

func (r *Recording) blockAt(at int64) (block, error) {
	sealed, err := r.read(at, labelSize)
	if err != nil {
		return block{}, err
	}
	l, ok := readLabel(sealed)
	switch b := (block{l, at}); {
	case !ok && r.blankFrom(at):
		return b, fmt.Errorf("%w at byte %d", ErrCutShort, at)
	case !ok:
		return b, fmt.Errorf("%w at byte %d: the checksum of a block's label is wrong", ErrDamaged, at)
	case l.size > maxBlock+maxBlock/64:
		return b, b.damaged(errors.New("it is too large"))
	case b.after() > r.size:
		return b, fmt.Errorf("%w at byte %d", ErrCutShort, r.size)
	default:
		return b, nil
	}
}

// blankFrom reports whether only zeros follow, which is how some file systems leave what a crash kept from being written.
func (r *Recording) blankFrom(at int64) bool {
	const piece = 64 << 10
	for ; at < r.size; at += piece {
		if data, err := r.read(at, min(piece, r.size-at)); err != nil || slices.Max(data) > 0 {
			return false
		}
	}
	return true
}

func (b block) damaged(why error) error {
	place := "the block"
	switch b.sort {
	case headerBlock:
		place = "the header"
	case framesBlock:
		place = fmt.Sprintf("the block of ticks %d to %d", b.first, b.last)
	}
	return fmt.Errorf("%w in %s, at bytes %d to %d: %w", ErrDamaged, place, b.at, b.after(), why)
}

func (r *Recording) content(b block) ([]byte, error) {
	sealed, err := r.read(b.at+labelSize, int64(b.size)+sumSize)
	if err != nil {
		return nil, err
	}
	data, ok := unseal(sealed)
	if !ok {
		return nil, b.damaged(errors.New("its checksum is wrong"))
	}
	if data, err = decompressor().DecodeAll(data, nil); err != nil {
		return nil, b.damaged(err)
	}
	return data, nil
}

func (r *Recording) readHeader(b block) error {
	data, err := r.content(b)
	if err != nil {
		return err
	}
	if b.sort != headerBlock || len(data) > maxHeader {
		err = fmt.Errorf("a header of at most %d bytes belongs there", maxHeader)
	} else if err = json.Unmarshal(data, &r.Header); err == nil {
		err = checkHeader(&r.Header)
	}
	if err != nil {
		return b.damaged(err)
	}
	return nil
}

func (r *Recording) findBlocks(at int64) error {
	for last := int64(0); ; {
		b, err := r.blockAt(at)
		switch {
		case err != nil && len(r.blocks) > 0:
			return fmt.Errorf("%w; all up to tick %d comes before that", err, last)
		case err != nil:
			return err
		case b.sort == endBlock:
			_, err = r.content(b)
			return err
		case b.sort != framesBlock: // a later release's addition, which playing can do without
		case b.first <= last || b.last < b.first || b.last > maxTick:
			return b.damaged(errors.New("its ticks are out of order"))
		default:
			r.blocks, last = append(r.blocks, b), b.last
		}
		at = b.after()
	}
}

// Ticks returns the ticks of the first frame and the last.
func (r *Recording) Ticks() (first, last int64) {
	return r.blocks[0].first, r.blocks[len(r.blocks)-1].last
}

// Frames yields every frame, with no need of the game's code. It
// ends with an error where the file is damaged or cut short.
func (r *Recording) Frames() iter.Seq2[*format.Frame, error] {
	return func(yield func(*format.Frame, error) bool) {
		for c := (cursor{recording: r}); ; {
			f, err := c.next()
			if f == nil && err == nil || !yield(f, err) || err != nil {
				return
			}
		}
	}
}
