package session

import (
	"errors"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	// MessageInterval is the longest that messages wait for a datagram, however low the send rate.
	MessageInterval = time.Second / 30
	// DefaultBudget is the most bytes a second that one side sends, unless it is given another budget.
	DefaultBudget = 256 << 10
	// MaxReads bounds the datagrams taken from one connection in one Update.
	MaxReads = 4096
	// MaxClip is the most bytes that a clip may have.
	MaxClip = 4 << 20
	// inputDatagramBytes is room for a usual datagram of inputs. A client may always send those: its
	// round trip also grows by a queue on the way from the server, which sending less would not shorten.
	inputDatagramBytes = 160
)

// Session is what both ends of a player's connection have in common. It outlives a connection that breaks.
type Session struct {
	Link      *link.Link
	Conn      transport.Conn // nil while the session is interrupted
	Info      transport.Info // of the latest connection
	FlushedAt time.Duration

	Dropped     int64 // datagrams that were malformed or beyond a limit
	Undelivered int64 // messages that had no handler, entity or valid body
}

// Join starts a client's session: it queues the hello. Until the server answers, only the control channel sends.
func Join(p *plan.Plan, conn transport.Conn, token string) Session {
	l := link.New(Channels(p, false), link.FirstSequence)
	l.SendChannels = 1
	l.MinBudget = inputDatagramBytes * p.ClientSendRate
	control.Send(l, &control.Hello{Digest: control.Digest(p.Description), Token: token, Version: p.Version})
	return Session{Link: l, Conn: conn, Info: conn.Info(), FlushedAt: -time.Hour}
}

// Channels lists the link's channels, with the limits of what one side receives on them.
func Channels(p *plan.Plan, isServer bool) []link.Channel {
	maxControl := snapshot.MaxRecord(p) + control.MaxToken + 4<<20
	maxSnapshot, maxClip := maxControl, MaxClip
	if isServer {
		maxControl, maxSnapshot, maxClip = snapshot.MaxWritten(p)+control.MaxToken+64, 0, 0
	}
	channels := []link.Channel{
		control.Channel:  {Delivery: plan.Ordered, Internal: true, MaxIn: maxControl},
		snapshot.Channel: {Delivery: plan.Ordered, Internal: true, MaxIn: maxSnapshot},
	}
	channels = append(channels, message.Channels(p)...)
	return append(channels, link.Channel{Delivery: plan.Ordered, Internal: true, MaxIn: maxClip})
}

// ClipChannel returns the link's channel for clips, which are short recordings. It comes after the game's, whose numbers stay short.
func ClipChannel(p *plan.Plan) int { return message.FirstChannel + len(p.Channels) }

// Flush sends messages, and the state that writeState writes, unless that is nil.
// Interval is the usual time between two flushes, and budget is in bytes a second.
func (s *Session) Flush(now, interval time.Duration, budget int, writeState func()) {
	s.Link.BeginFlush(s.Conn, now, interval, budget)
	if writeState != nil {
		writeState()
	}
	s.Link.EndFlush()
	s.FlushedAt = now
}

// MessagesDue reports whether messages or acks should go now, rather than with the next state, which is sent at rate.
func (s *Session) MessagesDue(now time.Duration, rate int) bool {
	return time.Second/time.Duration(rate) > MessageInterval && now-s.FlushedAt >= MessageInterval && s.Link.Urgent(now)
}

// ShouldQueue reports whether a message is worth sending. An unreliable one would be stale by the time that a session resumes.
func (s *Session) ShouldQueue(m *plan.Message) bool { return s.Conn != nil || m.Delivery.Reliable() }

// Datagram says what a datagram holds that has been read but not yet accepted.
type Datagram struct {
	HasState bool
	Messages int // how many end in it
}

// Read reads a datagram: the link's header, the state if there is one, and then the fragments of messages.
// Only its acks take effect. If ok, the caller commits the state and calls Accept; if not, the datagram is as good as lost.
func (s *Session) Read(data []byte, now time.Duration, readState func(*bitio.Reader) error) (d Datagram, ok bool) {
	r, err := s.Link.Read(data, s.Info.Overhead, now)
	d.HasState = err == nil && r.Bool()
	if d.HasState {
		err = readState(r)
	}
	if err == nil {
		d.Messages, err = s.Link.ReadMessages()
	}
	if err != nil && !errors.Is(err, link.ErrStale) {
		s.Dropped++
	}
	return d, err == nil
}

// Received is a whole message from one of the link's channels.
type Received struct {
	Channel int
	Data    []byte
}

// Accept has the datagram that was last read acknowledged, and returns the messages that it completes, in place of
// those in buffer. After an error the session cannot go on.
func (s *Session) Accept(now time.Duration, buffer []Received) ([]Received, error) {
	clear(buffer)
	buffer = buffer[:0]
	err := s.Link.Accept(now, func(channel int, data []byte) {
		if note, ok := control.ReadNote(channel, data); !ok {
			buffer = append(buffer, Received{channel, data})
		} else if s.Link.Tap != nil {
			s.Link.Tap.Note(note)
		}
	})
	return buffer, err
}

// InProcess reports whether a connection is one end of a transport.Pipe, bare or inside a netsim.Wrapped.
func InProcess(conn transport.Conn) bool {
	if wrapped, ok := conn.(plan.HasPrivate[transport.Conn]); ok {
		return InProcess(plan.Unwrap(wrapped))
	}
	_, ok := conn.(interface{ InProcess() })
	return ok
}
