package record

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sort"

	"github.com/oyako-net/oyako/replication/record/format"
)

// Recording is a file that has been opened. It is safe from any goroutine.
type Recording struct {
	format.Header
	file   io.ReaderAt
	size   int64
	blocks []block // those with frames: at least one
	endErr error   // what follows the last of them, or nil for a proper end
}

// block is a block that has been found in the file, but not read.
type block struct {
	blockInfo
	offset int64
}

func (b block) end() int64 { return b.offset + blockInfoSize + int64(b.size) + crcSize }

// Open reads a recording's header and finds its blocks. The file must stay open while the
// recording is in use. A file that is cut short or damaged opens if at least one block comes before that.
func Open(file io.ReaderAt, size int64) (*Recording, error) {
	r := &Recording{file: file, size: size}
	if err := r.checkSignature(); err != nil {
		return nil, err
	}
	header, err := r.blockAt(int64(signatureSize))
	if err != nil {
		return nil, err
	}
	if err := r.readHeader(header); err != nil {
		return nil, err
	}
	r.endErr = r.findBlocks(header.end())
	if len(r.blocks) == 0 {
		return nil, cmp.Or(r.endErr, fmt.Errorf("%w: it was stopped before its first snapshot", ErrFormat))
	}
	return r, nil
}

func (r *Recording) read(offset, size int64) ([]byte, error) {
	if offset+size > r.size {
		return nil, fmt.Errorf("%w at byte %d", ErrCutShort, r.size)
	}
	data := make([]byte, size)
	if n, err := r.file.ReadAt(data, offset); n < len(data) {
		return nil, fmt.Errorf("reading the recording at byte %d: %w", offset, err)
	}
	return data, nil
}

func (r *Recording) checkSignature() error {
	start, err := r.read(0, min(max(r.size, 0), int64(len(magic))))
	if err == nil && string(start) != magic[:len(start)] {
		return fmt.Errorf("%w: it does not start as a recording does", ErrFormat)
	}
	withCRC, err := r.read(0, int64(signatureSize))
	if err != nil {
		return err
	}
	data, ok := splitCRC(withCRC)
	if !ok {
		return fmt.Errorf("%w in its first %d bytes: their checksum is wrong", ErrDamaged, signatureSize)
	}
	if v := binary.LittleEndian.Uint16(data[len(magic):]); v != version {
		return fmt.Errorf("%w: it has format %d, and this release knows none after %d; use a later release of Oyako", ErrFormat, v, version)
	}
	return nil
}

func (r *Recording) blockAt(offset int64) (block, error) {
	withCRC, err := r.read(offset, blockInfoSize)
	if err != nil {
		return block{}, err
	}
	info, ok := parseBlockInfo(withCRC)
	switch b := (block{info, offset}); {
	case !ok && r.onlyZerosFrom(offset):
		return b, fmt.Errorf("%w at byte %d", ErrCutShort, offset)
	case !ok:
		return b, fmt.Errorf("%w at byte %d: the checksum of a block's label is wrong", ErrDamaged, offset)
	case b.size > maxBlock+maxBlock/64: // what does not compress grows a little
		return b, b.damaged(errors.New("it is too large"))
	case b.end() > r.size:
		return b, fmt.Errorf("%w at byte %d", ErrCutShort, r.size)
	default:
		return b, nil
	}
}

// onlyZerosFrom reports whether only zeros follow, which is how some file systems leave what a crash kept from being written.
func (r *Recording) onlyZerosFrom(offset int64) bool {
	const chunk = 64 << 10
	for ; offset < r.size; offset += chunk {
		if data, err := r.read(offset, min(chunk, r.size-offset)); err != nil || slices.Max(data) > 0 {
			return false
		}
	}
	return true
}

func (b block) damaged(why error) error {
	place := "the block"
	switch b.typ {
	case headerBlock:
		place = "the header"
	case framesBlock:
		place = fmt.Sprintf("the block of ticks %d to %d", b.first, b.last)
	}
	return fmt.Errorf("%w in %s, at bytes %d to %d: %w", ErrDamaged, place, b.offset, b.end(), why)
}

// readBlock returns a block's content, decompressed.
func (r *Recording) readBlock(b block) ([]byte, error) {
	withCRC, err := r.read(b.offset+blockInfoSize, int64(b.size)+crcSize)
	if err != nil {
		return nil, err
	}
	data, ok := splitCRC(withCRC)
	if !ok {
		return nil, b.damaged(errors.New("its checksum is wrong"))
	}
	data, err = decompressor().DecodeAll(data, nil)
	if err != nil {
		return nil, b.damaged(err)
	}
	return data, nil
}

func (r *Recording) readHeader(b block) error {
	data, err := r.readBlock(b)
	if err != nil {
		return err
	}
	if b.typ != headerBlock || len(data) > maxHeader {
		return b.damaged(fmt.Errorf("a header of at most %d bytes belongs there", maxHeader))
	}
	if err := json.Unmarshal(data, &r.Header); err != nil {
		return b.damaged(err)
	}
	if err := checkHeader(&r.Header); err != nil {
		return b.damaged(err)
	}
	return nil
}

func checkHeader(h *format.Header) error {
	if h.SendRate < 1 || h.SendRate > h.TickRate || h.TickRate > maxTickRate {
		return fmt.Errorf("a tick rate of %d and a send rate of %d are impossible", h.TickRate, h.SendRate)
	}
	known := []format.Type{format.Bool, format.Int, format.Uint, format.Grid, format.Float32, format.Float64, format.Reference, format.Bytes, format.Binary, format.MessagePack}
	for _, c := range h.Components {
		for _, f := range c.Fields {
			if !slices.Contains(known, f.Type) {
				return fmt.Errorf("field %.60q of %.60q has the unknown type %.60q", f.Name, c.Name, f.Type)
			}
		}
	}
	return nil
}

// findBlocks lists the blocks of frames from an offset on. It returns nil if they lead to a proper end.
func (r *Recording) findBlocks(offset int64) error {
	for last := int64(0); ; {
		b, err := r.blockAt(offset)
		switch {
		case err != nil && len(r.blocks) > 0:
			return fmt.Errorf("%w; all up to tick %d comes before that", err, last)
		case err != nil:
			return err
		case b.typ == endBlock:
			_, err = r.readBlock(b)
			return err
		case b.typ != framesBlock: // a later release's addition, which playing can do without
		case b.first <= last || b.last < b.first || b.last > maxTick:
			return b.damaged(errors.New("its ticks are out of order"))
		default:
			r.blocks = append(r.blocks, b)
			last = b.last
		}
		offset = b.end()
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

// cursor reads a recording's frames in order, with one block in memory.
type cursor struct {
	recording *Recording
	nextBlock int      // its index in the recording
	decoder   *decoder // of the block before that
}

// cursorAt returns a cursor at the last key frame that is not after a tick, or else at the first.
func (r *Recording) cursorAt(tick int64) cursor {
	later := sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].first > tick })
	return cursor{recording: r, nextBlock: max(0, later-1)}
}

// next returns the next frame, or nil and no error at a proper end.
func (c *cursor) next() (*format.Frame, error) {
	r := c.recording
	if c.decoder == nil || c.decoder.done() {
		if c.nextBlock == len(r.blocks) {
			return nil, r.endErr
		}
		data, err := r.readBlock(r.blocks[c.nextBlock])
		if err != nil {
			return nil, err
		}
		c.decoder = newDecoder(&r.Header, r.blocks[c.nextBlock].blockInfo, data)
		c.nextBlock++
	}
	f, err := c.decoder.next()
	if err != nil {
		return nil, r.blocks[c.nextBlock-1].damaged(err)
	}
	return f, nil
}
