package main

import (
	"io"

	"github.com/oyako-net/oyako/bench/internal/cli"
	"github.com/oyako-net/oyako/bench/internal/mixed"
	"github.com/oyako-net/oyako/bench/internal/rocks"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/bench/internal/town"
)

// rocksAge is how many snapshots old the baseline of the rocks' client is.
const rocksAge = 3

// workloadsReport holds the figures of the workloads other than the crowd.
type workloadsReport struct {
	MixedBytes     float64 `json:"mixed_bytes"`
	MixedMsgpBytes float64 `json:"mixed_msgp_bytes"`
	RocksBytes     float64 `json:"rocks_bytes_per_update"`
	// The server's median nanoseconds for a tick of the town, those with its walkers alone, and their ratio.
	Town      float64 `json:"town_tick_ns"`
	Walkers   float64 `json:"walkers_tick_ns"`
	TownRatio float64 `json:"town_vs_walkers"`
}

func (r *workloadsReport) measureWorkloads(seed uint64, ticks, rocksTicks, buildings int) error {
	progress := cli.NewProgress(2 * ticks)
	defer progress.Close()

	progress.Describe("mixed")
	runs, err := timing.Interleave(ticks, progress.Add, mixed.Oyako(seed), mixed.Msgpack(seed))
	if err != nil {
		return err
	}
	r.MixedBytes, r.MixedMsgpBytes = runs[0].Bytes(), runs[1].Bytes()

	progress.Describe("town")
	runs, err = timing.Interleave(ticks, progress.Add, town.Trial(buildings, seed), town.Trial(0, seed))
	if err != nil {
		return err
	}
	r.Town, r.Walkers = runs[0].TickNanos(timing.Server), runs[1].TickNanos(timing.Server)
	r.TownRatio = r.Town / r.Walkers

	progress.Describe("rocks")
	r.RocksBytes, err = rocks.Measure(seed, rocksAge, rocksTicks)
	return err
}

func (r *workloadsReport) printWorkloads(out io.Writer) {
	f := cli.Figure
	cli.Table(out,
		[]string{"Other workloads", "Oyako", "Peer", "Oyako ÷ peer"},
		[]string{"mixed, bytes a tick, beside msgp", f(r.MixedBytes), f(r.MixedMsgpBytes), f(r.MixedBytes / r.MixedMsgpBytes)},
		[]string{"rocks, bytes an update", f(r.RocksBytes), f(0), f(0)},
		[]string{"town, server's µs a tick, beside its walkers alone", f(r.Town / 1000), f(r.Walkers / 1000), f(r.TownRatio)},
	)
}
