package record

import (
	"sort"

	"github.com/oyako-net/oyako/replication/record/format"
)

// cursor reads a recording's frames in order, with one block in memory.
type cursor struct {
	recording *Recording
	block     int      // the next to be opened
	decoder   *decoder // of the one before
}

// cursorAt returns a cursor at the last key frame that is not after a tick, or else at the first.
func (r *Recording) cursorAt(tick int64) cursor {
	return cursor{recording: r, block: max(0, sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].first > tick })-1)}
}

// next returns neither a frame nor an error at a proper end.
func (c *cursor) next() (*format.Frame, error) {
	r := c.recording
	if c.decoder == nil || c.decoder.done() {
		if c.block == len(r.blocks) {
			return nil, r.end
		}
		data, err := r.content(r.blocks[c.block])
		if err != nil {
			return nil, err
		}
		c.decoder, c.block = newDecoder(&r.Header, r.blocks[c.block].label, data), c.block+1
	}
	f, err := c.decoder.next()
	if err != nil {
		return nil, r.blocks[c.block-1].damaged(err)
	}
	return f, nil
}
