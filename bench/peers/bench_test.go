package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
)

// BenchmarkAgainstMsgp plays both by turns, and reports median ns for an entity and tick, and ours ÷ theirs.
func BenchmarkAgainstMsgp(b *testing.B) {
	b.Run("crowd", againstMsgp(crowd.AllMoving))
	b.Run("crowd10", againstMsgp(crowd.TenthMoving))
	b.Run("crowd64", againstMsgp(crowd.AllMoving64))
	b.Run("crowd10x64", againstMsgp(crowd.TenthMoving64))
	b.Run("tenth64", againstMsgp(crowd.TenthVisible64))
}

func againstMsgp(scenario crowd.Scenario) func(*testing.B) {
	return func(b *testing.B) {
		runs, err := crowd.RunInterleaved(scenario.Seeded(1), max(b.N, 10), func(int) {}, crowd.Oyako, msgp(crowd.EachEncoded))
		require.NoError(b, err)
		ours, theirs := runs[0], runs[1]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours.ServerNanos(), "server-ns")
		b.ReportMetric(ours.ServerNanos()/theirs.ServerNanos(), "server/msgp")
		if scenario.Clients == 1 {
			b.ReportMetric(ours.ClientNanos(), "client-ns")
			b.ReportMetric(ours.ClientNanos()/theirs.ClientNanos(), "client/msgp")
		}
	}
}
