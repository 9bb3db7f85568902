package load

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/thin"
	"github.com/oyako-net/oyako/replication/transport"
)

// audience is a scene's clients. The sample comes last, and so joins a full server.
type audience struct {
	Scene
	game
	seats []*seat
	// seen sums the sample's view sizes over frames, which counts those in which there was a view.
	seen, frames int
}

// seat has either a thin client or a full one.
type seat struct {
	thin     *thin.Client[steering]
	full     *replication.Client
	entities int // in the full one's world
	err      error
}

// verdict is what the clients have to say at the end.
type verdict struct {
	Views    []view
	MeanView float64
	Errors   []string
}

func newAudience(scene Scene) *audience {
	return &audience{Scene: scene, game: scene.declare(func(*ecs.Tick) {})}
}

func (a *audience) join(conn transport.Conn) (err error) {
	s := new(seat)
	if len(a.seats) < a.Clients-a.Sample {
		s.thin, err = thin.NewClient(a.Game, a.steer, conn, nil)
	} else if s.full, err = replication.NewClient(a.Game, ecs.NewWorld(), conn, nil); err == nil {
		s.full.OnSpawn(func(*donburi.Entry) { s.entities++ })
		s.full.OnDespawn(func(replication.Departure) { s.entities-- })
	}
	if err == nil {
		a.seats = append(a.seats, s)
	}
	return err
}

// frame updates every so many clients, from a first one on.
func (a *audience) frame(now time.Time, first, every int) {
	seconds := float64(now.UnixMilli()) / 1000
	for i := first; i < len(a.seats); i += every {
		s := a.seats[i]
		if s.thin != nil {
			s.thin.Input = steerAt(i, seconds)
			s.err = s.thin.Update(now)
			continue
		}
		if mine, ok := s.full.Mine(a.steer); ok {
			a.steer.SetValue(mine, steerAt(i, seconds))
			a.seen, a.frames = a.seen+s.entities, a.frames+1
		}
		s.err = s.full.Update(now)
	}
}

func (a *audience) verdict() verdict {
	v := verdict{MeanView: float64(a.seen) / float64(max(a.frames, 1))}
	for _, s := range a.seats {
		if s.err != nil {
			v.Errors = append(v.Errors, s.err.Error())
		} else if s.full != nil {
			v.Views = append(v.Views, viewOf(s.full))
		}
	}
	return v
}

func (a *audience) leave() {
	for _, s := range a.seats {
		if s.thin != nil {
			_ = s.thin.Close()
		} else {
			_ = s.full.Close()
		}
	}
}
