package crowd

import "errors"

// turn is how many ticks one run plays before the next has its turn.
const turn = 10

// Race plays a scene with several libraries by turns, so that whatever else the
// machine does slows them alike. It calls progress with the ticks played after each round.
func Race(scene Scene, ticks int, progress func(ticks int), libraries ...Library) (runs []*Run, err error) {
	defer func() {
		for _, r := range runs {
			err = errors.Join(err, r.Close())
		}
	}()
	for _, library := range libraries {
		r, err := Start(library, scene)
		if err != nil {
			return runs, err
		}
		runs = append(runs, r)
	}
	for left := ticks; left > 0; left -= turn {
		for i, r := range runs {
			if err := r.Play(libraries[i].share(min(left, turn))); err != nil {
				return runs, err
			}
		}
		progress(min(left, turn))
	}
	return runs, nil
}
