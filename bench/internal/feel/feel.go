package feel

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

const (
	tickRate, sendRate, frameRate = 60, 30, 144
	// warmUp is the time for players to join and get under way.
	warmUp = 3 * time.Second
)

var network = netsim.Conditions{RTT: 200 * time.Millisecond, Jitter: 25 * time.Millisecond, Loss: 0.05}

// metric is one measurement, taken with its technique on and off.
type metric struct {
	key, goal, technique string
	on, off              float64
}

// Run measures, and prints to out. Its flags are -json and -seed.
func Run(args []string, out io.Writer) (err error) {
	flags := flag.NewFlagSet("feel", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print one JSON object")
	seed := flags.Uint64("seed", 1, "decides the network's faults and the players' moves")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("feel takes only flags, not %q", flags.Arg(0))
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	t := trial{seed: *seed, length: 5 * time.Minute}
	if *asJSON {
		return printJSON(out, t.metrics(), t.modes())
	}
	return printTables(out, t.metrics(), t.modes())
}

// failure is the panic value that carries a match's fatal error up to Run.
type failure struct{ error }

// trial holds the settings of a measurement. Its Helper and Fatal let it stand in for a test in netsim.
type trial struct {
	seed     uint64
	length   time.Duration
	disabled replication.Technique
}

func (trial) Helper()           {}
func (trial) Fatal(args ...any) { panic(failure{fmt.Errorf("feel: %s", fmt.Sprint(args...))}) }

func (t trial) without(technique replication.Technique) trial {
	t.disabled = technique
	return t
}

func (t trial) match(g *ecs.Game, c netsim.Conditions) *netsim.Match {
	return netsim.NewMatch(t, g, &netsim.Options{Conditions: c, Seed: t.seed, FrameRate: frameRate})
}

func (t trial) metrics() []metric {
	smooth := t.walk()
	stepped := t.without(replication.Interpolation).walk()
	noMargin := t.without(replication.InputMargin)
	noMarginWalk := noMargin.walk()
	noRewind := t.without(replication.LagCompensation)
	shots2D, shots3D := t.shoot(hit2D, standing), t.shoot(hit3D, standing)
	shots2DOff, shots3DOff := noRewind.shoot(hit2D, standing), noRewind.shoot(hit3D, standing)
	everyone, interactive := t.contacts(true, contactInputDelay), t.contacts(false, 0)
	const margin, lerp, rewind, others = "input margin", "interpolation", "lag compensation", "predicting everyone"
	return []metric{
		{"input_delay_ticks", "0", "prediction", t.inputDelay(), t.without(replication.Prediction).inputDelay()},
		{"needless_corrections", "0", margin, t.corrections(), noMargin.corrections()},
		{"late_inputs", "≤ 0.005", margin, smooth.late, noMarginWalk.late},
		{"backward_frames", "0", lerp, smooth.backward, t.backwardWhenExtrapolated()},
		{"worst_step_ratio", "≤ 1.5", lerp, smooth.worstStep, stepped.worstStep},
		{"hit_agreement", "≥ 0.99", rewind, min(shots2D.agreement, shots3D.agreement), min(shots2DOff.agreement, shots3DOff.agreement)},
		{"display_delay_ms", "≤ 120", lerp, smooth.delay, stepped.delay},
		{"input_lead_ticks", "≤ 6", margin, smooth.lead, noMarginWalk.lead},
		{"recovery_ms", "≤ 1000", lerp, t.recovery(), t.without(replication.Interpolation).recovery()},
		{"hit_agreement_2d", "", rewind, shots2D.agreement, shots2DOff.agreement},
		{"hit_agreement_3d", "", rewind, shots3D.agreement, shots3DOff.agreement},
		{"hit_agreement_running", "≥ 0.99", rewind, t.shoot(hit2D, running).agreement, noRewind.shoot(hit2D, running).agreement},
		{"hit_share_2d", "0.3-0.7", rewind, shots2D.hits, shots2DOff.hits},
		{"hit_share_3d", "0.3-0.7", rewind, shots3D.hits, shots3DOff.hits},
		{"contact_own_p99", "≤ off ÷ 4", others, everyone.own, interactive.own},
		{"contact_ball_p99", "≤ off ÷ 4", others, everyone.ball, interactive.ball},
		{"contact_rival_p99", "≤ off × 0.4", others, everyone.rival, interactive.rival},
	}
}

func printJSON(out io.Writer, metrics []metric, modes []modeResult) error {
	off := map[string]float64{}
	all := map[string]any{"switched_off": off, "modes": modes}
	for _, f := range metrics {
		all[f.key], off[f.key] = f.on, f.off
		if contact, ok := strings.CutSuffix(f.key, "_p99"); ok {
			all[contact+"_interactive_p99"] = f.off
		}
	}
	return json.NewEncoder(out).Encode(all)
}

func printTables(out io.Writer, metrics []metric, modes []modeResult) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%v round trip, ±%v, %v%% loss; %d ticks, %d packets and %d frames a second\n\n",
		network.RTT, network.Jitter, 100*network.Loss, tickRate, sendRate, frameRate)
	fmt.Fprintln(w, "figure\tmeasured\tgoal\tswitched off\ttechnique")
	for _, f := range metrics {
		fmt.Fprintf(w, "%s\t%.4g\t%s\t%.4g\t%s\n", f.key, f.on, f.goal, f.off, f.technique)
	}
	fmt.Fprintf(w, "\nIn world units, at %d a second:\n\n", speed)
	fmt.Fprintln(w, "display mode\tmean error\tpast a reversal\tabove a jump\tinto the floor")
	for _, m := range modes {
		fmt.Fprintf(w, "%s\t%.2f\t%.2f\t%.2f\t%.2f\n", m.Name, m.Error, m.Reversal, m.Apex, m.Floor)
	}
	return w.Flush()
}
