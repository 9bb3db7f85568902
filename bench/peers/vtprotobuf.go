package main

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/bench/peers/internal/proto"
)

func vtprotobuf(sharing crowd.Sharing) crowd.Library {
	return crowd.Library{Name: "vtprotobuf", Start: func(s *crowd.Simulation) (timing.Replicator, error) {
		f := &protoFormat{messages: make([]*proto.Row, crowd.Size)}
		store := make([]proto.Row, crowd.Size)
		for i := range store {
			f.messages[i] = &store[i]
		}
		return crowd.NewDiffReplicator(s, f, sharing), nil
	}}
}

// protoFormat is a [crowd.Format] of quantized Protocol Buffers messages, which it reuses.
type protoFormat struct {
	messages         []*proto.Row
	loaded, received proto.Tick
	decoded          []crowd.Row
}

func quantize(v float32) int32 { return int32(math.Floor(float64(v)*crowd.Steps + 0.5)) }

func restore(steps int32) float32 { return float32(steps) / crowd.Steps }

func (f *protoFormat) Load(rows []crowd.Row) {
	f.loaded.Rows = f.messages[:len(rows)]
	for i, m := range f.loaded.Rows {
		r := &rows[i]
		m.Id, m.X, m.Y, m.Vx, m.Vy = r.ID, quantize(r.X), quantize(r.Y), quantize(r.VX), quantize(r.VY)
		m.Heading, m.Health, m.Animation = uint32(r.Heading), uint32(r.Health), uint32(r.Animation)
	}
}

func (f *protoFormat) Append(dst []byte) ([]byte, error) {
	start, size := len(dst), f.loaded.SizeVT()
	dst = slices.Grow(dst, size)[:start+size]
	_, err := f.loaded.MarshalToSizedBufferVT(dst[start:])
	return dst, err
}

func (f *protoFormat) Decode(payload []byte) ([]crowd.Row, error) {
	f.received.ResetVT()
	err := f.received.UnmarshalVT(payload)
	f.decoded = f.decoded[:0]
	for _, m := range f.received.Rows {
		f.decoded = append(f.decoded, crowd.Row{
			ID: m.Id, X: restore(m.X), Y: restore(m.Y), VX: restore(m.Vx), VY: restore(m.Vy),
			Heading: uint16(m.Heading), Health: uint8(m.Health), Animation: uint8(m.Animation),
		})
	}
	return f.decoded, err
}
