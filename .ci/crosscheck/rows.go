package main

import (
	"fmt"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// rowsEach is how many values of each component are captured.
const rowsEach = 40

// writeDeclaration lists all that a client and its server compare in their handshake.
func (g *game) writeDeclaration() (text []byte, err error) {
	for _, line := range g.plan().Description {
		text = fmt.Appendf(text, "%v\n", line)
	}
	return text, nil
}

// writeRows lists the lanes and blobs that values become, and the values that those become again.
// It converts a component's values together, so that a machine with kernels uses them.
func (g *game) writeRows() (text []byte, err error) {
	var env schema.Env
	r := g.random()
	for _, c := range g.components {
		sent, received := make([]Sample, rowsEach), make([]Sample, rowsEach)
		for i := range sent {
			sent[i] = c.newSample(r)
		}
		stride := len(c.schema.Lanes())
		lanes := make([]uint32, rowsEach*stride)
		c.schema.CaptureLanes(&env, pointersTo(sent), lanes, stride)
		c.schema.ApplyLanes(&env, pointersTo(received), lanes, stride)
		for i := range sent {
			blobs := c.schema.NewRow().Blobs
			c.schema.CaptureBlobs(&env, schema.ValueOf(&sent[i]), blobs)
			c.schema.ApplyBlobs(&env, schema.ValueOf(&received[i]), blobs)
			text = fmt.Appendf(text, "%s %x %x %v\n", c.name, lanes[i*stride:][:stride], blobs, received[i])
		}
	}
	return text, nil
}

func pointersTo(samples []Sample) (pointers []*schema.Value) {
	for i := range samples {
		pointers = append(pointers, schema.ValueOf(&samples[i]))
	}
	return pointers
}
