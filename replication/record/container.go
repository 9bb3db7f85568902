package record

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A file is a signature and then blocks; docs/recordings.md specifies it.
//
//	signature  magic, version (2), CRC (4)
//	block      sort (1), size (4), first tick (8), last tick (8), CRC (4), so many bytes of zstd, CRC (4)
const (
	magic         = "\x89OYAKO\r\n"
	version       = 1
	sumSize       = 4
	signatureSize = len(magic) + 2 + sumSize
	labelSize     = 21 + sumSize
)

// The sorts of block.
const (
	headerBlock = 'H'
	framesBlock = 'F'
	endBlock    = 'E'
)

var (
	// ErrFormat says that a file is no recording, or one of a later release's.
	ErrFormat = errors.New("the recording cannot be opened")
	// ErrDamaged says that some of a file is not as it was written. The error names the place.
	ErrDamaged = errors.New("the recording is damaged")
	// ErrCutShort says that a file lacks its end, as after a crash.
	ErrCutShort = errors.New("the recording is cut short")
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	// Their options are valid, and what they do to whole buffers is safe from any goroutine.
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlock))
		return d
	})
)

// label is what precedes a block's bytes.
type label struct {
	sort        byte
	size        uint32
	first, last int64
}

func seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// unseal undoes seal, and reports whether the checksum was right.
func unseal(sealed []byte) (data []byte, ok bool) {
	data = sealed[:len(sealed)-sumSize]
	return data, crc32.Checksum(data, castagnoli) == binary.LittleEndian.Uint32(sealed[len(data):])
}

func signature() []byte { return seal(binary.LittleEndian.AppendUint16([]byte(magic), version)) }

// enclose returns a whole block.
func (l label) enclose(content []byte) []byte {
	le, packed := binary.LittleEndian, compressor().EncodeAll(content, nil)
	head := le.AppendUint64(le.AppendUint64(le.AppendUint32([]byte{l.sort}, uint32(len(packed))), uint64(l.first)), uint64(l.last))
	return append(seal(head), seal(packed)...)
}

func readLabel(sealed []byte) (l label, ok bool) {
	le := binary.LittleEndian
	data, ok := unseal(sealed)
	return label{data[0], le.Uint32(data[1:]), int64(le.Uint64(data[5:])), int64(le.Uint64(data[13:]))}, ok
}
