// Package timingtest turns the trials of package timing into Go benchmarks.
//
// A tick takes both sides, the workload's own step and the checks. To see one side alone in a profile, give pprof
// -focus timedServer, -focus timedClient or -focus timedFrame.
package timingtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/timing"
)

// Side returns a benchmark that reports the median time of one side of a trial.
func Side(trial timing.Trial, side timing.Side) func(*testing.B) {
	return func(b *testing.B) {
		run, err := timing.Start(trial)
		require.NoError(b, err)
		for b.Loop() {
			require.NoError(b, run.Play(1))
		}
		require.NoError(b, run.Close())
		b.ReportMetric(run.TickNanos(side), "ns/op")
		b.ReportMetric(run.Nanos(side), "ns/entity")
		b.ReportMetric(run.Bytes(), "bytes/tick")
	}
}

// Ratio returns a benchmark that plays two trials, one turn of each in an iteration. It reports their median times for a
// tick and entity, and ours ÷ the peer's.
func Ratio(ours timing.Trial, ourSide timing.Side, peer timing.Trial, peerSide timing.Side) func(*testing.B) {
	return func(b *testing.B) {
		runs, err := timing.StartAll(ours, peer)
		require.NoError(b, err)
		for b.Loop() {
			require.NoError(b, runs.PlayTurn(timing.TurnTicks))
		}
		require.NoError(b, runs.Close())
		ourNanos, peerNanos := runs[0].Nanos(ourSide), runs[1].Nanos(peerSide)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ourNanos, "our-ns")
		b.ReportMetric(peerNanos, "peer-ns")
		b.ReportMetric(ourNanos/peerNanos, "ratio")
	}
}
