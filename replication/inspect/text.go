package inspect

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
)

const maxPrintedMispredictions = 20

func (r Report) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	printCosts(w, "Sent", r.Sent, r.Elapsed)
	printCosts(w, "Received", r.Received, r.Elapsed)
	printRanges(w, r.Ranges)
	printTimings(w, "Stage", r.Stages)
	printTimings(w, "System", r.Systems)
	for _, m := range r.Mispredictions[max(0, len(r.Mispredictions)-maxPrintedMispredictions):] {
		fmt.Fprintln(w, m)
	}
	for _, o := range r.Offences {
		fmt.Fprintln(w, o)
	}
	_ = w.Flush() // a builder cannot fail
	return strings.TrimSpace(text.String())
}

func printCosts(w io.Writer, title string, costs []Cost, elapsed time.Duration) {
	var total int64
	for _, c := range costs {
		total += c.Bits
	}
	if total == 0 || elapsed == 0 {
		return
	}
	fmt.Fprintf(w, "%s\tBits\tBytes/s\tShare\n", title)
	row := func(name string, bits int64) {
		fmt.Fprintf(w, "%s\t%d\t%.1f\t%.1f%%\n", name, bits, float64(bits)/8/elapsed.Seconds(), 100*float64(bits)/float64(total))
	}
	for _, g := range groupCosts(costs) {
		row(g.Name, g.Bits)
		for _, c := range g.Costs {
			row("  "+c.Name, c.Bits)
		}
	}
	row("total", total)
	fmt.Fprintln(w)
}

func printRanges(w io.Writer, ranges []Range) {
	if len(ranges) == 0 {
		return
	}
	fmt.Fprintln(w, "Field\tUsed\tAllowed\tClamped\tInvalid")
	for _, r := range ranges {
		used, allowed := "", ""
		if r.Numeric {
			used, allowed = fmt.Sprintf("%.6g to %.6g", r.Min, r.Max), fmt.Sprintf("%.6g to %.6g", r.Low, r.High)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%d\n", r.Field, used, allowed, r.Clamped, r.Invalid)
	}
	fmt.Fprintln(w)
}

func printTimings(w io.Writer, title string, timings []Timing) {
	if len(timings) == 0 {
		return
	}
	fmt.Fprintf(w, "%s\tRuns\tMean\tLongest\n", title)
	for _, t := range timings {
		fmt.Fprintf(w, "%s\t%d\t%v\t%v\n", t.Name, t.Runs, t.Total/time.Duration(max(t.Runs, 1)), t.Longest)
	}
	fmt.Fprintln(w)
}
