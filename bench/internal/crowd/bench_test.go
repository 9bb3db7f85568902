package crowd_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
)

// A tick takes both sides and the crowd's own step, but each benchmark reports the
// median time of one side alone. In a profile, use -focus 'Server..Update' or 'Client..Update',
// and with 64 clients -focus 'Double..Serve'.

func BenchmarkServer(b *testing.B) {
	b.Run("crowd", side(crowd.Oyako, crowd.Busy, (*crowd.Run).Server))
	b.Run("crowd10", side(crowd.Oyako, crowd.Idle, (*crowd.Run).Server))
	b.Run("codec", side(crowd.Codec, crowd.Busy, (*crowd.Run).Server))
	b.Run("msgpack", side(crowd.Msgpack(crowd.EachEncoded), crowd.Busy, (*crowd.Run).Server))
}

func BenchmarkServer64(b *testing.B) {
	b.Run("crowd", side(crowd.Oyako, crowd.Busy64, (*crowd.Run).Server))
	b.Run("crowd10", side(crowd.Oyako, crowd.Idle64, (*crowd.Run).Server))
	b.Run("tenth", side(crowd.Oyako, crowd.Tenth64, (*crowd.Run).Server))
}

func BenchmarkClient(b *testing.B) {
	b.Run("crowd", side(crowd.Oyako, crowd.Busy, (*crowd.Run).Client))
	b.Run("crowd10", side(crowd.Oyako, crowd.Idle, (*crowd.Run).Client))
	b.Run("interpolated", side(crowd.Interpolated, crowd.Busy, (*crowd.Run).Client))
	b.Run("codec", side(crowd.Codec, crowd.Busy, (*crowd.Run).Client))
	b.Run("msgpack", side(crowd.Msgpack(crowd.EachEncoded), crowd.Busy, (*crowd.Run).Client))
}

func side(library crowd.Library, scene crowd.Scene, nanoseconds func(*crowd.Run) float64) func(*testing.B) {
	return func(b *testing.B) {
		run, err := crowd.Start(library, scene.Seeded(1))
		require.NoError(b, err)
		for b.Loop() {
			require.NoError(b, run.Play(1))
		}
		require.NoError(b, run.Close())
		b.ReportMetric(nanoseconds(run)*crowd.Size, "ns/op")
		b.ReportMetric(nanoseconds(run), "ns/entity")
		b.ReportMetric(run.Bytes(), "bytes/tick")
	}
}
