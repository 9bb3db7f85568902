package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/oyako-net/oyako/bench/internal/cli"
)

// report holds bytes per tick and client, and median nanoseconds per tick and entity.
type report struct {
	Seed  uint64 `json:"seed"`
	Ticks int    `json:"ticks"`

	// Our time ÷ msgp's, which encodes for each client. A client has the default display unless it is called Latest.
	ServerRatio          float64 `json:"server_vs_msgp"`
	Server64Ratio        float64 `json:"server64_vs_msgp"`
	InterpolatedRatio    float64 `json:"interpolated_vs_msgp"`
	FrameRatio           float64 `json:"frame_vs_msgp"`
	LatestRatio          float64 `json:"client_vs_msgp"`
	Crowd10ServerRatio   float64 `json:"crowd10_server_vs_msgp"`
	Crowd10ClientRatio   float64 `json:"crowd10_client_vs_msgp"`
	Crowd10LatestRatio   float64 `json:"crowd10_latest_client_vs_msgp"`
	Crowd10Server64Ratio float64 `json:"crowd10_server64_vs_msgp"`
	TenthRatio           float64 `json:"tenth_vs_msgp"`
	MixedServerRatio     float64 `json:"mixed_server_vs_msgp"`
	MixedClientRatio     float64 `json:"mixed_client_vs_msgp"`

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
	Client       float64 `json:"client_ns"`                       // Oyako's is with ecs.Latest
	Interpolated float64 `json:"interpolated_client_ns,omitzero"` // Oyako's default client
}

// defaultClient returns the client's time with the library's default options.
func (p *libraryResult) defaultClient() float64 { return cmp.Or(p.Interpolated, p.Client) }

// comparison is one of Oyako's times beside msgp's.
type comparison struct {
	Name  string  `json:"name"`
	Ours  float64 `json:"oyako_ns"`
	Msgp  float64 `json:"msgp_ns"`
	Ratio float64 `json:"ratio"`
}

func (r *report) print(out io.Writer) {
	f := cli.Figure
	fmt.Fprintf(out, "1,000 entities, %d ticks, seed %d. Bytes are for a tick and client; times are median ns for a tick and entity.\n\n", r.Ticks, r.Seed)
	rows := [][]string{{"Library", "Bytes", "crowd10 bytes", "Server", "Server, 64", "64, copied", "Client"}}
	for _, p := range r.Peers {
		rows = append(rows, []string{p.Name, f(p.Bytes), f(p.Crowd10Bytes), f(p.Server), f(p.Server64), f(p.Copied64), f(p.defaultClient())})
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
