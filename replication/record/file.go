package record

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/oyako-net/oyako/replication/record/format"
)

// A file is a signature and then blocks; docs/internals/recording-format.md specifies it.
//
//	signature  magic, version (2), CRC (4)
//	block      type (1), size (4), first tick (8), last tick (8), CRC (4), so many bytes of zstd, CRC (4)
const (
	magic         = "\x89OYAKO\r\n"
	version       = 1
	crcSize       = 4
	signatureSize = len(magic) + 2 + crcSize
	blockInfoSize = 21 + crcSize
)

// The limits of a file, which the writer keeps to and the reader insists on.
const (
	maxTickRate = 240
	maxTick     = 1 << 40
	maxHeader   = 4 << 20  // bytes, once decompressed
	maxBlock    = 64 << 20 // bytes, once decompressed
	maxFrames   = 2048     // in a block
	maxEntities = 1 << 17  // in a frame
	maxValues   = 1 << 22  // in a frame, with each component counted as one more
	maxEvents   = 1 << 16  // in a frame
	maxLevels   = 64       // of those, changes of level
)

// The types of block.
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

	// Their options are valid, so there are no errors. EncodeAll and DecodeAll are safe from any goroutine.
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlock))
		return d
	})
)

// blockInfo is the fixed-size start of a block. Errors and the manual call it the label.
type blockInfo struct {
	typ         byte
	size        uint32 // compressed
	first, last int64  // ticks; 0 except in a block of frames
}

func appendCRC(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// splitCRC undoes appendCRC, and reports whether the checksum was right.
func splitCRC(withCRC []byte) (data []byte, ok bool) {
	data = withCRC[:len(withCRC)-crcSize]
	return data, crc32.Checksum(data, castagnoli) == binary.LittleEndian.Uint32(withCRC[len(data):])
}

func signature() []byte { return appendCRC(binary.LittleEndian.AppendUint16([]byte(magic), version)) }

// encodeStart returns a file's signature and header.
func encodeStart(h *format.Header) ([]byte, error) {
	header, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	if len(header) > maxHeader {
		return nil, fmt.Errorf("the game's description takes %d bytes, and %d is the most", len(header), maxHeader)
	}
	return append(signature(), encodeBlock(blockInfo{typ: headerBlock}, header)...), nil
}

// encodeBlock returns a whole block, with its content compressed. It ignores info.size.
func encodeBlock(info blockInfo, content []byte) []byte {
	compressed := compressor().EncodeAll(content, nil)
	start := binary.LittleEndian.AppendUint32([]byte{info.typ}, uint32(len(compressed)))
	start = binary.LittleEndian.AppendUint64(start, uint64(info.first))
	start = binary.LittleEndian.AppendUint64(start, uint64(info.last))
	return append(appendCRC(start), appendCRC(compressed)...)
}

func parseBlockInfo(withCRC []byte) (info blockInfo, ok bool) {
	le := binary.LittleEndian
	data, ok := splitCRC(withCRC)
	return blockInfo{data[0], le.Uint32(data[1:]), int64(le.Uint64(data[5:])), int64(le.Uint64(data[13:]))}, ok
}
