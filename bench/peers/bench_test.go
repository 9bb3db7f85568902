package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
)

// BenchmarkAgainstMsgp plays both by turns, and reports median ns for an entity and tick, and ours ÷ theirs.
func BenchmarkAgainstMsgp(b *testing.B) {
	b.Run("crowd", againstMsgp(crowd.Busy))
	b.Run("crowd10", againstMsgp(crowd.Idle))
	b.Run("crowd64", againstMsgp(crowd.Busy64))
	b.Run("crowd10x64", againstMsgp(crowd.Idle64))
	b.Run("tenth64", againstMsgp(crowd.Tenth64))
}

func againstMsgp(scene crowd.Scene) func(*testing.B) {
	return func(b *testing.B) {
		runs, err := crowd.Race(scene.Seeded(1), max(b.N, 10), func(int) {}, crowd.Oyako, msgp(crowd.EachEncoded))
		require.NoError(b, err)
		ours, theirs := runs[0], runs[1]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours.Server(), "server-ns")
		b.ReportMetric(ours.Server()/theirs.Server(), "server/msgp")
		if scene.Clients == 1 {
			b.ReportMetric(ours.Client(), "client-ns")
			b.ReportMetric(ours.Client()/theirs.Client(), "client/msgp")
		}
	}
}
