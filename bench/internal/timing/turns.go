package timing

import (
	"errors"
	"runtime"
)

// TurnTicks is how many ticks one library plays before the next has its turn.
const TurnTicks = 10

// Runs are played by turns, so that other load on the machine slows them alike.
type Runs []*Run

// StartAll starts a run for each trial.
func StartAll(trials ...Trial) (Runs, error) {
	var runs Runs
	for _, trial := range trials {
		r, err := Start(trial)
		if err != nil {
			return nil, errors.Join(err, runs.Close())
		}
		runs = append(runs, r)
	}
	return runs, nil
}

// PlayTurn gives each run one turn of some ticks.
func (runs Runs) PlayTurn(ticks int) error {
	for _, r := range runs {
		if err := r.Play(r.ticksToPlay(ticks)); err != nil {
			return err
		}
		if r.Slow {
			runtime.GC() // or its garbage would be collected in the next library's turn
		}
	}
	return nil
}

// Close closes every run.
func (runs Runs) Close() (err error) {
	for _, r := range runs {
		err = errors.Join(err, r.Close())
	}
	return err
}

// Interleave starts trials, plays them by turns and closes them. It calls progress with the ticks played after each round.
func Interleave(ticks int, progress func(ticks int), trials ...Trial) (Runs, error) {
	runs, err := StartAll(trials...)
	for left := ticks; left > 0 && err == nil; left -= TurnTicks {
		turn := min(left, TurnTicks)
		err = runs.PlayTurn(turn)
		progress(turn)
	}
	return runs, errors.Join(err, runs.Close())
}
