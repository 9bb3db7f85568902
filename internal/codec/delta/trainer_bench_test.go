package delta

import (
	"testing"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// It reports the time in Step alone, while a new trainer learns its first models.
func BenchmarkTrainerStep(b *testing.B) {
	const steps = 600
	f, _, runs := trainedRuns()
	var w bitio.Writer
	var spent time.Duration
	for b.Loop() {
		var t Trainer
		for range steps {
			w.Reset()
			for _, run := range runs[:4] {
				t.EncodeRun(&w, t.Tables(), f, run)
			}
			start := time.Now()
			t.Step()
			spent += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent)/float64(b.N*steps), "ns/step")
}
