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

	Peers   []*row   `json:"peers"`
	Duels   []duel   `json:"against_msgp"`
	Skipped []string `json:"skipped,omitzero"`
}

type row struct {
	Name         string  `json:"name"`
	Bytes        float64 `json:"bytes"`
	Crowd10Bytes float64 `json:"crowd10_bytes"`
	Server       float64 `json:"server_ns"`
	Server64     float64 `json:"server64_ns"`
	Copied64     float64 `json:"server64_copied_ns,omitzero"`
	Client       float64 `json:"client_ns"`
}

// duel is one time of ours beside msgp's.
type duel struct {
	Name  string  `json:"name"`
	Ours  float64 `json:"oyako_ns"`
	Msgp  float64 `json:"msgp_ns"`
	Ratio float64 `json:"ratio"`
}

// Oyako and msgp run first in every race.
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
		each, copied = append(each, library(crowd.EachEncoded)), append(copied, library(crowd.Copied))
	}
	each = append(each, necs)

	sockets := crowd.Busy64
	sockets.Name = "crowd, 64 clients over UDP"
	var busy, idle, busy64, idle64, tenth64, wired []*crowd.Run
	races := []struct {
		runs      *[]*crowd.Run
		scene     crowd.Scene
		libraries []crowd.Library
	}{
		{&busy, crowd.Busy, each},
		{&idle, crowd.Idle, each},
		{&busy64, crowd.Busy64, append(each, copied...)},
		{&idle64, crowd.Idle64, each[:2]},
		{&tenth64, crowd.Tenth64, each[:2]},
		{&wired, sockets, []crowd.Library{oyakoOverUDP, msgpOverUDP}},
	}
	progress := cli.NewProgress(len(races) * r.Ticks)
	defer progress.Close()
	for _, race := range races {
		progress.Describe(race.scene.Name)
		var err error
		if *race.runs, err = crowd.Race(race.scene.Seeded(r.Seed), r.Ticks, progress.Add, race.libraries...); err != nil {
			return err
		}
	}

	for i, library := range each {
		r.Peers = append(r.Peers, &row{
			Name: library.Name, Bytes: busy[i].Bytes(), Crowd10Bytes: idle[i].Bytes(),
			Server: busy[i].Server(), Server64: busy64[i].Server(), Client: busy[i].Client(),
		})
	}
	for i, run := range busy64[len(each):] {
		r.Peers[theirs+i].Copied64 = run.Server()
	}
	server, client := (*crowd.Run).Server, (*crowd.Run).Client
	r.ServerRatio = r.duel("crowd, server", busy, server)
	r.ClientRatio = r.duel("crowd, client", busy, client)
	r.duel("crowd10, server", idle, server)
	r.duel("crowd10, client", idle, client)
	r.Server64Ratio = r.duel("crowd, 64 clients", busy64, server)
	r.duel("crowd10, 64 clients", idle64, server)
	r.duel("crowd, 64 clients seeing a tenth", tenth64, server)
	r.duel("crowd, 64 clients, msgp copied", []*crowd.Run{busy64[ours], busy64[len(each)]}, server)
	r.duel("crowd, 64 clients over UDP, msgp copied", wired, server)
	return nil
}

func (r *report) duel(name string, runs []*crowd.Run, side func(*crowd.Run) float64) (ratio float64) {
	a, b := side(runs[ours]), side(runs[theirs])
	r.Duels = append(r.Duels, duel{name, a, b, a / b})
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
	for _, d := range r.Duels {
		rows = append(rows, []string{d.Name, f(d.Ours), f(d.Msgp), f(d.Ratio)})
	}
	cli.Table(out, rows...)
	for _, note := range r.Skipped {
		fmt.Fprintf(out, "\n%s\n", note)
	}
}
