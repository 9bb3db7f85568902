package record

import "github.com/oyako-net/oyako/replication/record/format"

// Forge returns a file with right checksums around any header and any one block of frames.
func Forge(header, frames []byte, first, last int64) []byte {
	file := append(signature(), encodeBlock(blockInfo{typ: headerBlock}, header)...)
	file = append(file, encodeBlock(blockInfo{typ: 'x'}, []byte("a later release's block"))...)
	return append(file, encodeBlock(blockInfo{typ: framesBlock, first: first, last: last}, frames)...)
}

// BlockContents returns the arguments with which Forge makes a recording's nth block again.
func (r *Recording) BlockContents(n int) (header, frames []byte, first, last int64) {
	b, _ := r.blockAt(int64(signatureSize))
	header, _ = r.readBlock(b)
	frames, _ = r.readBlock(r.blocks[n])
	return header, frames, r.blocks[n].first, r.blocks[n].last
}

// Signature returns the start of a file of some format.
func Signature(number byte) []byte { return appendCRC(append([]byte(magic), number, 0)) }

// Rewrite returns a file of any frames under a recording's header.
func (r *Recording) Rewrite(frames []*format.Frame) []byte {
	header, _, _, _ := r.BlockContents(0)
	e := newEncoder(&r.Header, frames[0])
	for _, f := range frames {
		_ = e.add(f)
	}
	return Forge(header, e.data, e.first, e.last)
}

// OpenClip is what a client does with a clip.
var OpenClip = openClip

// Bytes returns the window's estimate of its memory, and how many frames it holds.
func (w *Window) Bytes() (bytes, frames int) { return w.bytes, len(w.frames) }
