package delta

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

func TestARareContextGathersNoSamples(t *testing.T) {
	var trainer Trainer
	var w bitio.Writer
	f := NewFormat(0, []Lane{{Bits: 16}}, nil)
	for step := range 3 * expirySteps {
		if step%16 == 0 {
			w.Reset()
			trainer.Encode(&w, DefaultTables, f, f.NewRow(), Baseline{})
		}
		trainer.Step()
	}
	assert.LessOrEqual(t, trainer.all[0].len(), expirySteps/16)
}
