// Package seat is a person's place in a game: it joins, comes back after a drop, and says plainly what is wrong.
package seat

import (
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/inspect"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	patience   = 15 * time.Second // with a server that was there before
	silence    = 2 * time.Second  // after which the player is told
	redialWait = time.Second
)

// Phase is how far a seat has come.
type Phase string

// The phases of a seat.
const (
	Joining      Phase = "joining"
	Playing      Phase = "playing"
	Stalled      Phase = "stalled"
	Reconnecting Phase = "reconnecting"
	Ended        Phase = "ended"
)

// Lesson is what a visitor does to the network, and to the means of hiding it.
type Lesson struct {
	netsim.Conditions
	Off    replication.Technique
	Ghosts bool
}

// Dial returns a connection, and if the session is to begin anew a token for it. It may block.
type Dial func(anew bool) (conn transport.Conn, token string, err error)

// Refusal is an error of a Dial that is not worth trying again. It is a sentence for the player.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Seat belongs to one goroutine.
type Seat struct {
	Phase Phase
	// Why is a sentence that explains the phase Ended.
	Why string
	// Client is nil until the server has been reached.
	Client *replication.Client
	// Inspected makes the client tell the server's inspector of its mispredictions.
	Inspected bool

	game   *kit.Game
	dial   Dial
	anew   bool // there is no session to resume
	view   kit.View
	conn   *netsim.Wrapped // nil while there is none
	lesson Lesson

	dialing        chan dialed // nil unless a dial is under way
	lostAt, dialAt time.Time
	heard          int64 // datagrams
	heardAt        time.Time
}

type dialed struct {
	conn  transport.Conn
	token string
	err   error
}

// New starts joining. Dial is called again after a drop.
func New(game *kit.Game, dial Dial) *Seat {
	return &Seat{Phase: Joining, game: game, dial: dial, anew: true}
}

// Teach applies a lesson, also to later connections.
func (s *Seat) Teach(l Lesson) error {
	if err := l.Check(); err != nil {
		return err
	}
	if s.lesson = l; s.conn != nil {
		s.conn.SetConditions(l.Conditions)
		s.Client.SetDisabled(l.Off)
	}
	return nil
}

// Frame plays and draws one frame. Without a connection it draws the world as it was last.
func (s *Seat) Frame(now time.Time, in *kit.Input, c *kit.Canvas) {
	if s.conn == nil && s.Phase != Ended {
		s.connect(now)
	}
	if s.conn != nil {
		s.view.Read(in)
		if err := s.Client.Update(now); err != nil {
			s.lose(now, err)
		} else if s.Client.ID() != ecs.Nobody {
			s.listen(now)
		}
	}
	if c.Ghosts = s.lesson.Ghosts; s.view != nil {
		s.view.Draw(c)
	}
}

// Leave gives the seat up.
func (s *Seat) Leave() {
	if s.Client != nil {
		_ = s.Client.Close() // the player is past caring about lost messages
	}
	if late := s.dialing; late != nil {
		go func() {
			if d := <-late; d.err == nil {
				_ = d.conn.Close("")
			}
		}()
	}
	s.dialing = nil
	s.end("You have left the game.")
}

// listen notices a silent server long before the connection times out.
func (s *Seat) listen(now time.Time) {
	if heard := s.Client.Stats().Received.Datagrams; heard != s.heard {
		s.Phase, s.heard, s.heardAt = Playing, heard, now
	} else if s.Phase == Playing && now.Sub(s.heardAt) > silence {
		s.Phase = Stalled
	}
}

func (s *Seat) connect(now time.Time) {
	if s.dialing == nil && !now.Before(s.dialAt) {
		result := make(chan dialed, 1)
		s.dialing = result
		go func(anew bool) {
			conn, token, err := s.dial(anew)
			result <- dialed{conn, token, err}
		}(s.anew)
	}
	select {
	case d := <-s.dialing:
		s.dialing, s.dialAt = nil, now.Add(redialWait)
		switch refusal, refused := errors.AsType[Refusal](d.err); {
		case d.err == nil:
			s.sit(netsim.Wrap(d.conn, rand.Uint64(), s.lesson.Conditions), d.token)
		case refused:
			s.end(string(refusal))
		case s.Phase == Joining:
			s.end("The server cannot be reached. Is it still running?")
		case now.Sub(s.lostAt) > patience:
			s.end("The connection to the server was lost.")
		}
	default:
	}
}

// sit resumes the session if there is one to resume, and otherwise begins one.
func (s *Seat) sit(conn *netsim.Wrapped, token string) {
	if s.anew || s.Client.Resume(conn) != nil {
		c, err := replication.NewClient(s.game.Rules, ecs.NewWorld(), conn, &replication.ClientOptions{Token: token})
		if err != nil {
			_ = conn.Close("")
			s.end(sentence(err.Error()))
			return
		}
		if s.Inspected {
			inspect.Client(c, nil)
		}
		s.Client, s.view, s.heard, s.anew = c, s.game.View(c), 0, false
	}
	s.conn = conn
	s.Client.SetDisabled(s.lesson.Off)
}

func (s *Seat) lose(now time.Time, err error) {
	goodbye, saidGoodbye := errors.AsType[*transport.GoodbyeError](err)
	joined := s.Client.ID() != ecs.Nobody
	switch {
	case errors.Is(err, replication.ErrMismatch):
		s.end("This page is from another build than the server. Reload it.")
	case joined && (errors.Is(err, replication.ErrInterrupted) || errors.Is(err, replication.ErrNotAdmitted)):
		// A refused resume means that the server has forgotten the player, who then joins anew.
		s.Phase, s.conn, s.lostAt, s.anew = Reconnecting, nil, now, errors.Is(err, replication.ErrNotAdmitted)
	case saidGoodbye:
		s.end(sentence(goodbye.Reason))
	case errors.Is(err, replication.ErrNotAdmitted):
		s.end(sentence(strings.TrimPrefix(err.Error(), replication.ErrNotAdmitted.Error()+": ")))
	default:
		s.end("The connection to the server was lost.")
	}
}

func (s *Seat) end(why string) { s.Phase, s.Why, s.conn = Ended, why, nil }

func sentence(s string) string {
	if s == "" {
		return "The server ended the game."
	}
	letters := []rune(s)
	return strings.ToUpper(string(letters[0])) + string(letters[1:]) + "."
}
