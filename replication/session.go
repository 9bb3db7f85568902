package replication

import (
	"log/slog"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	// messageInterval is the longest that messages wait for a datagram, however low the send rate.
	messageInterval = time.Second / 30
	// maxReads bounds the datagrams taken from one connection in one Update.
	maxReads = 4096
	// tickSlack lets a tick run that is all but due, so that a loop at the tick rate runs one each time.
	tickSlack = 1.0 / 16
	// maxCatchUp is how much lost time is made up for by running ticks.
	maxCatchUp = 250 * time.Millisecond
	// maxStall is how much of the time between two Updates of a server counts against its clients.
	maxStall = 2 * time.Second
	// maxGuess is how many snapshots a client may presume to have missed between two Updates. Its server
	// may have slept as well, and their 16-bit numbers must still be told apart.
	maxGuess = 1 << 14
)

// side lets a server or client be an ecs.Side.
type side = plan.Private[*plan.Instance]

// session is what a client and a peer have in common.
type session struct {
	link                 *link.Link
	conn                 transport.Conn // nil while the session is interrupted
	info                 transport.Info // as last seen
	flushedAt            time.Duration
	dropped, undelivered int64
}

// clientSession returns one that sends notices alone, until its client has been admitted.
func clientSession(inst *plan.Instance, conn transport.Conn) session {
	s := session{link: link.New(channelsOf(inst), link.FirstSequence), conn: conn, info: conn.Info(), flushedAt: -time.Hour}
	s.link.Sending = 1
	return s
}

// channelsOf lists the link's channels, as one side receives them.
func channelsOf(inst *plan.Instance) []link.Channel {
	record := snapshot.MaxRecord(inst.Plan) + control.MaxToken
	channels := []link.Channel{
		control.Channel:  {Delivery: link.Ordered, Internal: true, MaxIn: record + 4<<20},
		snapshot.Channel: {Delivery: link.Ordered, Internal: true, MaxIn: record + 4<<20},
	}
	if inst.IsServer {
		channels[control.Channel].MaxIn, channels[snapshot.Channel].MaxIn = snapshot.MaxWritten(inst.Plan)+control.MaxToken+64, 0
	}
	return append(channels, message.Channels(inst.Plan)...)
}

// flush sends state, if there is any, and messages.
func (s *session) flush(now, interval time.Duration, budget int, state func()) {
	s.link.BeginFlush(s.conn, now, interval, budget)
	if state != nil {
		state()
	}
	s.link.EndFlush()
	s.flushedAt = now
}

// impatient reports whether messages or acks have waited long enough for state to ride with.
func (s *session) impatient(now time.Duration, rate int) bool {
	return time.Second/time.Duration(rate) > messageInterval && now-s.flushedAt >= messageInterval && s.link.Urgent(now)
}

// deliver hands a letter to its handler. Its target is nil if it has none, or if that has gone.
func (s *session) deliver(clerk *message.Dispatcher, log *slog.Logger, l *message.Envelope, from uint32, target *donburi.Entry) {
	value, err := clerk.Decode(l)
	var problem string
	switch {
	case err != nil:
		problem = err.Error()
	case l.Target != 0 && target == nil:
		problem = "its entity has gone"
	case !l.Message.Deliver(clerk.Instance, from, target, l.Snapshot, value):
		problem = "it has no handler on this side"
	default:
		return
	}
	// A peer must not be able to fill the log.
	if s.undelivered++; s.undelivered&(s.undelivered-1) == 0 {
		log.Warn("a message was not delivered", "message", l.Message.Name, "from", from, "why", problem, "so_far", s.undelivered)
	}
}

func logFaults(log *slog.Logger) func(field, problem string) {
	return func(field, problem string) {
		log.Warn("a field cannot travel as it is", "field", field, "why", problem)
	}
}

func call[T any](callbacks []func(T), arg T) {
	for _, f := range callbacks {
		f(arg)
	}
}

// arrival is a message that a link has put together.
type arrival struct {
	channel int
	data    []byte
}

// accept ends the reading of a datagram, and returns the messages that it completes.
func accept(l *link.Link, now time.Duration, space []arrival) ([]arrival, error) {
	clear(space)
	space = space[:0]
	err := l.Accept(now, func(channel int, data []byte) {
		if note, ok := control.ReadNote(channel, data); !ok {
			space = append(space, arrival{channel, data})
		} else if l.Tap != nil {
			l.Tap.Noted(note)
		}
	})
	return space, err
}
