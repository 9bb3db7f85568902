package main

import (
	"fmt"
	"io"

	"github.com/oyako-net/oyako/bench/internal/cli"
	"github.com/oyako-net/oyako/bench/internal/crowd"
)

// report holds bytes per tick and client, and median nanoseconds per tick and entity.
type report struct {
	Seed  uint64 `json:"seed"`
	Ticks int    `json:"ticks"`

	// Our time ÷ msgp's, which encodes for each client.
	ServerRatio   float64 `json:"server_vs_msgp"`
	Server64Ratio float64 `json:"server64_vs_msgp"`
	ClientRatio   float64 `json:"client_vs_msgp"`

	Peers       []*libraryResult `json:"peers"`
	Comparisons []comparison     `json:"against_msgp"`
	Skipped     []string         `json:"skipped,omitzero"`
}

// libraryResult is one library's row in the report.
type libraryResult struct {
	Name         string  `json:"name"`
	Bytes        float64 `json:"bytes"`
	Crowd10Bytes float64 `json:"crowd10_bytes"`
	Server       float64 `json:"server_ns"`
	Server64     float64 `json:"server64_ns"`
	Copied64     float64 `json:"server64_copied_ns,omitzero"`
	Client       float64 `json:"client_ns"`
}

// comparison is one of Oyako's times beside msgp's.
type comparison struct {
	Name  string  `json:"name"`
	Ours  float64 `json:"oyako_ns"`
	Msgp  float64 `json:"msgp_ns"`
	Ratio float64 `json:"ratio"`
}

// The indices of Oyako and msgp among the runs of every scenario.
const ours, theirs = 0, 1

func (r *report) measure() error {
	serializers := []func(crowd.Sharing) crowd.Library{msgp, vtprotobuf, crowd.Msgpack}
	if err := installColyseus(); err != nil {
		r.Skipped = append(r.Skipped, fmt.Sprintf("@colyseus/schema was left out: %v", err))
	} else {
		serializers = append(serializers, colyseus)
	}
	each, copied := []crowd.Library{crowd.Oyako}, []crowd.Library(nil)
	for _, library := range serializers {
		each = append(each, library(crowd.EachEncoded))
		copied = append(copied, library(crowd.Copied))
	}
	each = append(each, necs)

	sockets := crowd.AllMoving64
	sockets.Name = "crowd, 64 clients over UDP"
	var all, tenth, all64, tenth64, visible64, overUDP []*crowd.Run
	trials := []struct {
		runs      *[]*crowd.Run
		scenario  crowd.Scenario
		libraries []crowd.Library
	}{
		{&all, crowd.AllMoving, each},
		{&tenth, crowd.TenthMoving, each},
		{&all64, crowd.AllMoving64, append(each, copied...)},
		{&tenth64, crowd.TenthMoving64, each[:2]},
		{&visible64, crowd.TenthVisible64, each[:2]},
		{&overUDP, sockets, []crowd.Library{oyakoOverUDP, msgpOverUDP}},
	}
	progress := cli.NewProgress(len(trials) * r.Ticks)
	defer progress.Close()
	for _, trial := range trials {
		progress.Describe(trial.scenario.Name)
		var err error
		*trial.runs, err = crowd.RunInterleaved(trial.scenario.Seeded(r.Seed), r.Ticks, progress.Add, trial.libraries...)
		if err != nil {
			return err
		}
	}

	for i, library := range each {
		r.Peers = append(r.Peers, &libraryResult{
			Name: library.Name, Bytes: all[i].Bytes(), Crowd10Bytes: tenth[i].Bytes(),
			Server: all[i].ServerNanos(), Server64: all64[i].ServerNanos(), Client: all[i].ClientNanos(),
		})
	}
	for i, run := range all64[len(each):] {
		r.Peers[theirs+i].Copied64 = run.ServerNanos()
	}
	server, client := (*crowd.Run).ServerNanos, (*crowd.Run).ClientNanos
	r.ServerRatio = r.compare("crowd, server", all, server)
	r.ClientRatio = r.compare("crowd, client", all, client)
	r.compare("crowd10, server", tenth, server)
	r.compare("crowd10, client", tenth, client)
	r.Server64Ratio = r.compare("crowd, 64 clients", all64, server)
	r.compare("crowd10, 64 clients", tenth64, server)
	r.compare("crowd, 64 clients seeing a tenth", visible64, server)
	r.compare("crowd, 64 clients, msgp copied", []*crowd.Run{all64[ours], all64[len(each)]}, server)
	r.compare("crowd, 64 clients over UDP, msgp copied", overUDP, server)
	return nil
}

// compare adds a comparison of one side's time to the report.
func (r *report) compare(name string, runs []*crowd.Run, side func(*crowd.Run) float64) (ratio float64) {
	a, b := side(runs[ours]), side(runs[theirs])
	r.Comparisons = append(r.Comparisons, comparison{name, a, b, a / b})
	return a / b
}

func (r *report) print(out io.Writer) {
	f := cli.Figure
	fmt.Fprintf(out, "1,000 entities, %d ticks, seed %d. Bytes are for a tick and client; times are median ns for a tick and entity.\n\n", r.Ticks, r.Seed)
	rows := [][]string{{"Library", "Bytes", "crowd10 bytes", "Server", "Server, 64", "64, copied", "Client"}}
	for _, p := range r.Peers {
		rows = append(rows, []string{p.Name, f(p.Bytes), f(p.Crowd10Bytes), f(p.Server), f(p.Server64), f(p.Copied64), f(p.Client)})
	}
	cli.Table(out, rows...)

	fmt.Fprintln(out)
	rows = [][]string{{"Time", "Oyako", "msgp", "Oyako ÷ msgp"}}
	for _, d := range r.Comparisons {
		rows = append(rows, []string{d.Name, f(d.Ours), f(d.Msgp), f(d.Ratio)})
	}
	cli.Table(out, rows...)
	for _, note := range r.Skipped {
		fmt.Fprintf(out, "\n%s\n", note)
	}
}
