package crowd_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
)

// A tick takes both sides and the crowd's own step, but each benchmark reports the
// median time of one side alone. In a profile, use -focus 'Server..Update' or 'Client..Update',
// and with 64 clients -focus 'ShadowServer..Serve'.

func BenchmarkServer(b *testing.B) {
	b.Run("crowd", side(crowd.Oyako, crowd.AllMoving, (*crowd.Run).ServerNanos))
	b.Run("crowd10", side(crowd.Oyako, crowd.TenthMoving, (*crowd.Run).ServerNanos))
	b.Run("codec", side(crowd.Codec, crowd.AllMoving, (*crowd.Run).ServerNanos))
	b.Run("msgpack", side(crowd.Msgpack(crowd.EachEncoded), crowd.AllMoving, (*crowd.Run).ServerNanos))
}

func BenchmarkServer64(b *testing.B) {
	b.Run("crowd", side(crowd.Oyako, crowd.AllMoving64, (*crowd.Run).ServerNanos))
	b.Run("crowd10", side(crowd.Oyako, crowd.TenthMoving64, (*crowd.Run).ServerNanos))
	b.Run("tenth", side(crowd.Oyako, crowd.TenthVisible64, (*crowd.Run).ServerNanos))
}

func BenchmarkClient(b *testing.B) {
	b.Run("crowd", side(crowd.Oyako, crowd.AllMoving, (*crowd.Run).ClientNanos))
	b.Run("crowd10", side(crowd.Oyako, crowd.TenthMoving, (*crowd.Run).ClientNanos))
	b.Run("interpolated", side(crowd.Interpolated, crowd.AllMoving, (*crowd.Run).ClientNanos))
	b.Run("codec", side(crowd.Codec, crowd.AllMoving, (*crowd.Run).ClientNanos))
	b.Run("msgpack", side(crowd.Msgpack(crowd.EachEncoded), crowd.AllMoving, (*crowd.Run).ClientNanos))
}

func side(library crowd.Library, scenario crowd.Scenario, nanoseconds func(*crowd.Run) float64) func(*testing.B) {
	return func(b *testing.B) {
		run, err := crowd.Start(library, scenario.Seeded(1))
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
