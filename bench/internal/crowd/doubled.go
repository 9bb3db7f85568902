package crowd

import (
	"errors"

	"github.com/oyako-net/oyako/bench/internal/rig"
	"github.com/oyako-net/oyako/ecs"
)

// doubled times a server of many clients as other libraries' are timed, with no
// clients' work between its ticks. A match with real clients is played and checked
// a turn ahead, and the timed server is its [rig.Double].
type doubled struct {
	*rig.Double
	ahead *oyako
}

func startDoubled(s *Stage, display ecs.Flag) (Session, error) {
	ahead, err := newOyako(NewStage(s.Scene), display)
	if err != nil {
		return nil, err
	}
	double, err := ahead.NewDouble(s.World)
	if err != nil {
		return nil, err
	}
	s.limitViews(double.Server)
	return &doubled{double, ahead}, ahead.join()
}

func (d *doubled) Prepare() error {
	if d.Behind() > 0 {
		return nil
	}
	for range turn {
		d.ahead.stage.Step()
		if err := errors.Join(d.ahead.Run(1), d.ahead.Check()); err != nil {
			return err
		}
	}
	return nil
}

func (d *doubled) Receive() error { return nil }

func (d *doubled) Sent() int64 {
	payload, _ := rig.Sent(d.Server)
	return payload
}

func (d *doubled) Close() error { return errors.Join(d.ahead.Close(), d.Server.Close("")) }
