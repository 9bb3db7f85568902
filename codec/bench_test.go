package codec

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

const (
	benchWalkers = 1000
	benchFrames  = 512
)

func recordCrowd() (steps [][]walker) {
	c := newCrowd(benchWalkers)
	for range benchFrames {
		steps = append(steps, slices.Clone(c.step()))
	}
	return steps
}

func reportRate(b *testing.B) {
	b.SetBytes(benchWalkers * int64(unsafe.Sizeof(walker{})))
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/benchWalkers, "ns/value")
}

func BenchmarkEncode(b *testing.B) {
	steps, p, bytes := recordCrowd(), newPair[walker](b), 0
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		p.frame = p.encoder.Encode(p.frame[:0], steps[i%benchFrames])
		p.encoder.Ack(Receipt(p.encoder.newest))
		bytes += len(p.frame)
	}
	reportRate(b)
	b.ReportMetric(float64(bytes)/float64(b.N)/benchWalkers, "bytes/value")
}

func BenchmarkDecode(b *testing.B) {
	var frames [][]byte
	p := newPair[walker](b)
	for _, walkers := range recordCrowd() {
		require.NoError(b, p.send(walkers))
		frames = append(frames, slices.Clone(p.frame))
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%benchFrames == 0 {
			p.decoder.newest = 0 // so that the recording is not stale
		}
		if _, _, err := p.decoder.Decode(p.got, frames[i%benchFrames]); err != nil {
			b.Fatal(err)
		}
	}
	reportRate(b)
}

func BenchmarkEncodeMaps(b *testing.B) {
	p, bags := newPair[map[string]int](b), slices.Repeat([]map[string]int{{"arrow": 20, "potion": 2, "key": 1}}, 100)
	b.ReportAllocs()
	for b.Loop() {
		p.frame = p.encoder.Encode(p.frame[:0], bags)
		p.encoder.Ack(Receipt(p.encoder.newest))
	}
}
