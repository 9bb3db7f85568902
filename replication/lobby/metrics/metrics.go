package metrics

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/oyako-net/oyako/replication/lobby"
)

// Handler serves the lobby's metrics, with those of the Go runtime and the process.
func Handler(l *lobby.Lobby) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(Collector(l), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Collector returns the lobby's metrics, for a registry of the program's own.
func Collector(l *lobby.Lobby) prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		gauge := func(d *prometheus.Desc, value int, labels ...string) {
			out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(value), labels...)
		}
		counter := func(d *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, value, labels...)
		}
		s := l.Stats()
		gauge(ready, oneIf(l.Ready()))
		gauge(directoryUp, oneIf(!s.CutOff))
		for reason, n := range s.Refusals {
			counter(refusals, float64(n), string(reason))
		}
		for name, g := range s.Games {
			game := strings.ToValidUTF8(name, "?") // Prometheus takes no other label
			gauge(rooms, g.Rooms, game)
			gauge(peers, g.Players, game, "player")
			gauge(peers, g.Spectators, game, "spectator")
			counter(bytes, float64(g.Sent.Bytes), game, "sent")
			counter(bytes, float64(g.Received.Bytes), game, "received")
			counter(datagrams, float64(g.Sent.Datagrams), game, "sent")
			counter(datagrams, float64(g.Received.Datagrams), game, "received")
			counter(lost, g.Lost, game)
			counter(panics, float64(g.Panics), game)
			buckets := map[float64]uint64{}
			for bound, n := range g.TicksWithin {
				buckets[bound.Seconds()] = uint64(n)
			}
			out <- prometheus.MustNewConstHistogram(tickTime, uint64(g.Ticks), g.TickTime.Seconds(), buckets, game)
		}
	})
}

var (
	ready       = describe("ready", "1 unless the node drains, or the directory denies it access.")
	directoryUp = describe("directory_up", "1 while the node reaches the directory, and may use it.")
	refusals    = describe("refusals_total", "Requests and tickets that the node has refused.", "reason")
	rooms       = describe("rooms", "Open rooms.", "game")
	peers       = describe("peers", "Seats that are taken, or held for a ticket.", "game", "role")
	bytes       = describe("bytes_total", "Bytes to and from clients, with the transports' overhead.", "game", "direction")
	datagrams   = describe("datagrams_total", "Datagrams to and from clients.", "game", "direction")
	lost        = describe("lost_datagrams_total", "An estimate of the datagrams sent that did not arrive.", "game")
	panics      = describe("room_panics_total", "Rooms that a panic has ended.", "game")
	tickTime    = describe("tick_seconds", "How long one update of a room takes.", "game")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("oyako_"+name, help, labels, nil)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
