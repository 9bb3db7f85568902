package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"

	"github.com/oyako-net/oyako/bench/internal/cli"
)

// The chart's measures, in pixels.
const (
	margin      = 20
	nameWidth   = 156
	barWidth    = 200
	panelWidth  = nameWidth + barWidth + 80
	titleHeight = 40
	rowHeight   = 24
)

const chartStyle = `<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 15px; font-weight: 600 } .unit { font-size: 12px; fill: #59636e }
rect { fill: #aeb6bf } .ours rect { fill: #d9730d } .ours text { font-weight: 600 }
.paper { fill: #fff } .cut { stroke: #fff; stroke-width: 3 }
</style>`

// chart draws four panels of bars, each on a linear scale from zero.
func (r *report) chart() []byte {
	panels := []struct {
		title, unit string
		value       func(*libraryResult) float64
	}{
		{"Bandwidth", "bytes for a tick of 1,000 moving entities", func(p *libraryResult) float64 { return p.Bytes }},
		{"Server, 64 clients", "ns for an entity, each client encoded", func(p *libraryResult) float64 { return p.Server64 }},
		{"Server, 1 client", "ns for an entity", func(p *libraryResult) float64 { return p.Server }},
		{"Client", "ns for an entity, with default options", (*libraryResult).defaultClient},
	}
	panelHeight := titleHeight + len(r.Peers)*rowHeight + margin
	width, height := margin+2*panelWidth, 2*margin+2*panelHeight
	svg := new(bytes.Buffer)
	fmt.Fprintf(svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n", width, height)
	fmt.Fprintf(svg, "<title>Oyako and its peers on the crowd workload</title>\n%s\n", chartStyle)
	fmt.Fprintln(svg, `<rect class="paper" width="100%" height="100%" rx="6"/>`)
	for i, p := range panels {
		fmt.Fprintf(svg, `<g transform="translate(%d %d)">`+"\n", margin+i%2*panelWidth, margin+i/2*panelHeight)
		fmt.Fprintf(svg, `<text class="title" y="12">%s</text><text class="unit" y="29">%s</text>`+"\n", p.title, p.unit)
		r.drawBars(svg, p.value)
		fmt.Fprintln(svg, "</g>")
	}
	fmt.Fprintf(svg, `<text class="unit" x="%d" y="%d">Shorter is better. A broken bar is off the scale.</text>`+"\n</svg>\n", margin, height-margin+4)
	return svg.Bytes()
}

// drawBars draws a bar for each library. It truncates the longest, with a mark, if that would dwarf the rest.
func (r *report) drawBars(svg *bytes.Buffer, value func(*libraryResult) float64) {
	var values []float64
	for _, p := range r.Peers {
		values = append(values, value(p))
	}
	sorted := slices.Sorted(slices.Values(values))
	full, second := sorted[len(sorted)-1], sorted[len(sorted)-2]
	if full > 4*second {
		full = 1.2 * second
	}
	for i, v := range values {
		class, length := "peer", barWidth*min(v/full, 1)
		if i == ours {
			class = "ours"
		}
		fmt.Fprintf(svg, `<g class="%s" transform="translate(0 %d)"><text y="14">%s</text>`, class, titleHeight+i*rowHeight, html.EscapeString(r.Peers[i].Name))
		fmt.Fprintf(svg, `<rect x="%d" y="1" width="%.1f" height="17"/>`, nameWidth, length)
		if v > full {
			fmt.Fprintf(svg, `<path class="cut" d="M%d 0l-6 19"/>`, nameWidth+barWidth-12)
		}
		fmt.Fprintf(svg, `<text x="%.1f" y="14">%s</text></g>`+"\n", nameWidth+length+6, cli.Figure(v))
	}
}
