package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/client"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	helloTimeout = 10 * time.Second
	// heartbeat is the longest that a client which keeps up goes without a frame.
	heartbeat = time.Second
)

type dialer func(token string) (*lexicon, transport.Conn, error)

// remoteClient is one plain client, and the replication client that stands in for it. It belongs to one goroutine.
type remoteClient struct {
	line   *line
	opts   *Options
	out    outbox
	packer pack.Packer

	received        int64 // frames
	window, unacked int   // in frames; a window of 0 is none
	heardAt, sentAt time.Time

	words  *lexicon
	client *client.Client
	inst   *plan.Instance
	picture
	claims map[donburi.Entity]int64 // spawned and not yet confirmed, with the frame that asked
	lag    float64                  // how many ticks behind its inputs the client last said that it was looking, or 0
}

// run returns why the session has ended.
func (s *remoteClient) run(ctx context.Context, dial dialer) error {
	select {
	case frame := <-s.line.frames:
		if err := s.join(frame, dial); err != nil {
			return err
		}
	case err := <-s.line.broken:
		return err
	case <-time.After(min(helloTimeout, s.opts.Timeout)):
		return errors.New("the client did not say hello in time")
	case <-ctx.Done():
		return errors.New(shutDown)
	}
	defer func() { _ = s.client.Close() }() // nobody is left to hear of lost messages

	ticks := time.NewTicker(s.inst.Duration(1))
	defer ticks.Stop()
	for {
		select {
		case frame := <-s.line.frames:
			s.received, s.heardAt = s.received+1, time.Now()
			s.report(s.received, s.obey(frame))
		case <-ticks.C:
			if err := s.update(time.Now()); err != nil {
				return err
			}
		case err := <-s.line.broken:
			return err
		case <-ctx.Done():
			return errors.New(shutDown)
		}
	}
}

func (s *remoteClient) join(frame []byte, dial dialer) error {
	hello, err := s.parse(frame)
	switch {
	case err != nil:
		return fmt.Errorf("the first frame must be a hello: %w", err)
	case hello.Type != "hello":
		return fmt.Errorf("the first frame must be a hello, not %.64q", hello.Type)
	case hello.Version != version:
		return fmt.Errorf("the client speaks version %d of the protocol, and the server %d", hello.Version, version)
	}
	words, conn, err := dial(hello.Token)
	if err != nil {
		return err
	}
	p := *words.plan
	p.Systems = []plan.System{{Type: plan.ClientSystem, Run: s.applyViewLag}}
	s.client, err = client.New(&p, ecs.NewWorld(), conn, hello.Token, session.DefaultBudget, slog.New(slog.DiscardHandler))
	if err != nil {
		_ = conn.Close("")
		return err
	}
	s.words, s.inst, s.window, s.received, s.heardAt = words, s.client.Instance, int(hello.Window), 1, time.Now()
	s.told, s.claims = map[uint32]*portrait{}, map[donburi.Entity]int64{}
	s.client.Dispatcher.Intercept = s.deliver
	s.client.SetDisabled(client.Disabled{Interpolation: true})
	s.client.OnJoin = append(s.client.OnJoin, func(id ecs.PeerID) {
		s.out.add(words.schema)
		s.out.add(welcomeEvent{"welcome", uint32(id)})
	})
	s.client.OnLevel = append(s.client.OnLevel, func(name string) {
		s.tellAll()
		s.out.add(levelEvent{"level", name})
	})
	s.client.Events.OnSpawn = append(s.client.Events.OnSpawn, func(e *donburi.Entry) {
		if plan.MetaOf(e).Kind.Reliable {
			s.introduce(e)
		}
	})
	return nil
}

// applyViewLag is the session's one system. It gives each input the view lag that the remote client has reported.
func (s *remoteClient) applyViewLag(*plan.Tick) {
	if s.lag <= 0 {
		return
	}
	for e := range s.entities() {
		if m := plan.MetaOf(e); m.Mine() {
			m.ViewLag = s.lag
		}
	}
}

func (s *remoteClient) update(now time.Time) error {
	err := s.client.Update(now)
	if goodbye, said := errors.AsType[*transport.GoodbyeError](err); said {
		err = errors.New(cmp.Or(goodbye.Reason, shutDown))
	}
	s.settleClaims()
	switch {
	case err != nil:
		return err
	case now.Sub(s.heardAt) > s.opts.Timeout:
		return fmt.Errorf("the client has sent nothing for %v", s.opts.Timeout)
	case s.window == 0 || s.unacked < s.window:
		s.line.offer(func() [][]byte { return s.flush(now) })
	}
	if s.out.bytes > maxWaiting {
		s.out.take()
		return fmt.Errorf("the client reads too slowly: more than %d MiB wait for it", maxWaiting>>20)
	}
	return nil
}

// flush works out the changes only now that they can be sent, so a slow reader gets the newest values and none before.
func (s *remoteClient) flush(now time.Time) [][]byte {
	if s.inst.Self == 0 {
		return s.out.take()
	}
	news, due := s.client.Session.Link.DatagramsReceived, now.Sub(s.sentAt) >= heartbeat
	if news != s.toldAt || s.out.bytes > 0 || due {
		s.tellAll()
	}
	if s.toldAt = news; s.out.bytes == 0 && !due {
		return nil
	}
	s.out.add(tickEvent{"tick", int64(s.client.Frame.RenderTick)})
	frames := s.out.take()
	s.unacked, s.sentAt = s.unacked+len(frames), now
	return frames
}

// report tells the client of a mistake in one of its frames, if there is one.
func (s *remoteClient) report(frame int64, err error) {
	if inside, ok := errors.AsType[*pack.FieldError](err); ok {
		s.out.add(errorEvent{"error", frame, inside.Path, err.Error()})
	} else if err != nil {
		s.out.add(errorEvent{"error", frame, "", err.Error()})
	}
}

// deliver passes on a message, after the entities that it names.
func (s *remoteClient) deliver(m *plan.Message, target *donburi.Entry, value reflect.Value) bool {
	if !m.Delivery.Reliable() && s.out.bytes > congested {
		return true
	}
	var named []*donburi.Entry
	body, err := s.packer.Marshal(s.words.messages[m.Name].named, value, func(local uint64) uint32 {
		if e, ok := ecs.Entry(s.inst.World, donburi.Entity(local)); ok {
			named = append(named, e)
		}
		return s.toWire(local)
	})
	if err != nil {
		return false
	}
	event := messageEvent{Type: "message", Name: m.Name, Value: append([]byte(nil), body...)}
	if target != nil {
		event.Entity, named = uint32(ecs.ID(target)), append(named, target)
	}
	for _, e := range named {
		s.introduce(e)
	}
	s.out.add(event)
	return true
}
