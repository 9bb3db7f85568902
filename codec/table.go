package codec

import (
	"unsafe"

	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/schema"
)

// table is a compiled type, and the [schema.Converter] of its values. It is immutable.
type table struct {
	fields  []schema.Field
	numbers []number
	blobs   []blob
	lanes   []delta.Lane
	limits  []int
}

func (t *table) Capture(env *schema.Env, value unsafe.Pointer, row delta.Row) {
	t.CaptureLanes(env, []unsafe.Pointer{value}, row.Lanes, 0)
	t.CaptureBlobs(env, value, row.Blobs)
}

func (t *table) Apply(env *schema.Env, value unsafe.Pointer, row delta.Row) {
	t.ApplyLanes(env, []unsafe.Pointer{value}, row.Lanes, 0)
	t.ApplyBlobs(env, value, row.Blobs)
}

func (t *table) CaptureLanes(env *schema.Env, values []unsafe.Pointer, lanes []uint32, stride int) {
	t.move(env, values, lanes, stride, true)
}

func (t *table) ApplyLanes(env *schema.Env, values []unsafe.Pointer, lanes []uint32, stride int) {
	t.move(env, values, lanes, stride, false)
}

func (t *table) move(env *schema.Env, values []unsafe.Pointer, lanes []uint32, stride int, capture bool) {
	if len(values) == 0 || len(t.lanes) == 0 {
		return
	}
	_ = lanes[(len(values)-1)*stride+len(t.lanes)-1] // all that a column will reach
	c := column{values: values, stride: stride}
	for i := range t.numbers {
		n := &t.numbers[i]
		c.offset, c.lanes = n.offset, lanes[n.lane:]
		n.move(env, &c, capture)
	}
}

func (t *table) CaptureBlobs(env *schema.Env, value unsafe.Pointer, blobs []string) {
	for i := range t.blobs {
		blobs[i] = t.blobs[i].capture(env, value, blobs[i])
	}
}

func (t *table) ApplyBlobs(env *schema.Env, value unsafe.Pointer, blobs []string) {
	for i := range t.blobs {
		t.blobs[i].apply(env, value, blobs[i])
	}
}
