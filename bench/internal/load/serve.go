package load

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

const (
	warmTicks     = 3 * crowd.Rate  // between the last join and the measurement
	restTicks     = 2 * crowd.Rate  // for which the crowd stands before the check
	patienceTicks = 30 * crowd.Rate // without a join, or for the sample to catch up
)

// Options adjust a run on sockets.
type Options struct {
	Ticks, Workers int
	// Profile, if set, is given a CPU profile of the measured ticks.
	Profile io.Writer
	// Progress is told of measured ticks as they pass.
	Progress func(ticks int)
}

// Report is the outcome of a run on sockets. Traffic is for each client, with IP, UDP and encryption.
type Report struct {
	Held     int     `json:"clients_held"`
	Checked  int     `json:"clients_checked"`
	Rest     int     `json:"checked_after_s"` // of the crowd standing
	P50      float64 `json:"tick_p50_ms"`
	P99      float64 `json:"tick_p99_ms"`
	Update   float64 `json:"update_p50_ms"` // without the wait for the socket
	Skipped  int     `json:"snapshots_skipped"`
	RSS      float64 `json:"server_rss_mb"`
	Down     float64 `json:"down_kbps"`
	Up       float64 `json:"up_kbps"`
	Allocs   float64 `json:"allocs_per_tick"`
	Late     float64 `json:"late_inputs"` // as a share of all
	MeanView float64 `json:"mean_view"`
}

// host runs a stage on the real clock.
type host struct {
	*stage
	listener *udp.Listener
	due      time.Time
}

// Serve measures a server on loopback. Its clients are a [Play] that reads from to and writes to from.
func Serve(scene Scene, opts Options, to io.WriteCloser, from io.Reader) (r Report, err error) {
	defer func() { _ = to.Close() }() // which ends the clients
	h := &host{due: time.Now()}
	if h.stage, err = newStage(scene, opts.Workers); err != nil {
		return r, err
	}
	if h.listener, err = udp.Listen(netip.AddrPortFrom(loopback, 0).String(), nil); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, h.listener.Close()) }()
	h.server.Listen(h.listener)
	if err := json.NewEncoder(to).Encode(orders{scene, h.listener.Addr().(*net.UDPAddr).AddrPort().Port()}); err != nil {
		return r, err
	}
	for joined := -1; len(h.players) < scene.Clients; {
		if joined == len(h.players) {
			return r, fmt.Errorf("only %d of %d clients have joined", joined, scene.Clients)
		}
		joined = len(h.players)
		h.run(patienceTicks, func() bool { return len(h.players) > joined })
	}
	h.run(warmTicks, nil)
	if r, err = h.measure(opts); err != nil {
		return r, err
	}
	r.Held = h.rest()
	err = h.examine(&r, json.NewEncoder(to), json.NewDecoder(from))
	return r, err
}

// examine checks the sample. After an overload its budgets take a while to recover, so it may ask again.
func (h *host) examine(r *Report, ask *json.Encoder, answers *json.Decoder) (wrong error) {
	for rested := restTicks; rested <= patienceTicks; rested += restTicks {
		var v verdict
		if err := errors.Join(ask.Encode(struct{}{}), answers.Decode(&v)); err != nil {
			return fmt.Errorf("reading the clients' verdict: %w", err)
		}
		if len(v.Views) < h.Sample {
			return fmt.Errorf("only %d of %d full clients are left to check: %q", len(v.Views), h.Sample, slices.Compact(v.Errors))
		}
		r.Held, r.Checked, r.MeanView, r.Rest = min(r.Held, h.Clients-len(v.Errors)), len(v.Views), v.MeanView, rested/crowd.Rate
		wrong = nil
		for _, view := range v.Views {
			wrong = cmp.Or(wrong, h.check(view))
		}
		if wrong == nil {
			return nil
		}
		h.run(restTicks, nil)
	}
	return fmt.Errorf("the crowd has stood for %d s, after ticks of %.0f ms, and still %w", r.Rest, r.P50, wrong)
}

// update waits for the next tick. It returns how long Update took, and how long until the system had every datagram.
func (h *host) update() (update, whole time.Duration) {
	time.Sleep(time.Until(h.due))
	began := time.Now()
	if h.server.Tick() == 0 {
		h.due = began
	}
	_ = h.server.Update(began) // it fails only once it is closed
	update = time.Since(began)
	h.listener.Flush()
	const tick = time.Second / crowd.Rate
	h.due = h.due.Add(began.Sub(h.due).Truncate(tick) + tick)
	return update, time.Since(began)
}

// run plays so many ticks, or until done, which may be nil.
func (h *host) run(ticks int64, done func() bool) {
	for end := h.server.Tick() + ticks; h.server.Tick() < end && (done == nil || !done()); {
		h.update()
	}
}

func (h *host) measure(opts Options) (Report, error) {
	if opts.Profile != nil {
		if err := pprof.StartCPUProfile(opts.Profile); err != nil {
			return Report{}, err
		}
		defer pprof.StopCPUProfile()
	}
	updates, wholes := make([]time.Duration, 0, opts.Ticks), make([]time.Duration, 0, opts.Ticks)
	before, first, began, allocs := h.totals(), h.server.Tick(), time.Now(), mallocs()
	var ticks int
	for ticks < opts.Ticks {
		update, whole := h.update()
		if ran := int(h.server.Tick()-first) - ticks; ran > 0 {
			updates, wholes, ticks = append(updates, update), append(wholes, whole), ticks+ran
			opts.Progress(ran)
		}
	}
	allocs = mallocs() - allocs
	after, kbps := h.totals(), 8/1000.0/time.Since(began).Seconds()/float64(h.Clients)
	return Report{
		P50: quantile(wholes, 0.5), P99: quantile(wholes, 0.99), Update: quantile(updates, 0.5), Skipped: ticks - len(wholes),
		RSS: peakMemory() / 1e6, Down: float64(after.down-before.down) * kbps, Up: float64(after.up-before.up) * kbps,
		Allocs: float64(allocs) / float64(ticks), Late: 1 - onTime(before, after)/float64(ticks*h.Clients),
	}, nil
}

// onTime counts the inputs that were there for their tick.
func onTime(before, after totals) float64 {
	return float64(after.inputs - after.late - before.inputs + before.late)
}

// rest stops the crowd until every client must have caught up, and counts those whose inputs still came in time.
func (h *host) rest() (held int) {
	h.frozen = true
	before := make([]int64, len(h.players))
	for i, p := range h.players {
		before[i] = p.Stats().Inputs - p.Stats().LateInputs
	}
	h.run(restTicks, nil)
	for i, p := range h.players {
		if p.Connected() && p.Stats().Inputs-p.Stats().LateInputs > before[i] {
			held++
		}
	}
	return held
}
