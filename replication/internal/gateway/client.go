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

// remoteClient is one plain client, and the replication client that stands in for it. It belongs to one goroutine.
type remoteClient struct {
	gateway *Gateway
	from    Caller
	stream  *asyncStream
	out     outbox
	packer  pack.Packer

	framesReceived         int64 // and so the number of the frame under way; the hello is 1
	window, unacked        int   // in frames; a window of 0 is no limit
	lastReceived, lastSent time.Time

	// These are set once the hello has come.
	game          *gameSchema
	client        *client.Client
	inst          *plan.Instance
	pendingSpawns map[donburi.Entity]int64 // its provisional entities, each with the number of the frame that asked
	viewLag       float64                  // in ticks, as it last reported; 0 until then

	sent             map[uint32]*sentEntity // what it has been told of the world, by id
	scans            int64                  // counts the calls of queueChanges
	datagramsAtFlush int64                  // how many had come from the server by the last flush
}

// run waits for the hello, and then handles frames and ticks. It returns why the session has ended.
func (rc *remoteClient) run(ctx context.Context) error {
	select {
	case frame := <-rc.stream.incoming:
		if err := rc.join(frame); err != nil {
			return err
		}
	case err := <-rc.stream.failed:
		return err
	case <-time.After(min(helloTimeout, rc.gateway.opts.Timeout)):
		return errors.New("the client did not say hello in time")
	case <-ctx.Done():
		return errors.New(session.ReasonShutDown)
	}
	defer func() { _ = rc.client.Close() }() // nobody is left to hear of lost messages

	ticks := time.NewTicker(rc.inst.Duration(1))
	defer ticks.Stop()
	for {
		select {
		case frame := <-rc.stream.incoming:
			rc.framesReceived++
			rc.lastReceived = time.Now()
			rc.queueError(rc.framesReceived, rc.execute(frame))
		case <-ticks.C:
			if err := rc.update(time.Now()); err != nil {
				return err
			}
		case err := <-rc.stream.failed:
			return err
		case <-ctx.Done():
			return errors.New(session.ReasonShutDown)
		}
	}
}

// join checks the first frame, and connects to the server that it asks for.
func (rc *remoteClient) join(frame []byte) error {
	hello, err := rc.parse(frame)
	switch {
	case err != nil:
		return fmt.Errorf("the first frame must be a hello: %w", err)
	case hello.Type != "hello":
		return fmt.Errorf("the first frame must be a hello, not %.64q", hello.Type)
	case hello.Version != version:
		return fmt.Errorf("the client speaks version %d of the protocol, and the server %d", hello.Version, version)
	}
	game, conn, err := rc.gateway.dial(hello.Token, rc.from)
	if err != nil {
		return err
	}
	return rc.startClient(game, conn, hello)
}

// startClient starts the replication client, and hooks up what it must pass on at once.
func (rc *remoteClient) startClient(game *gameSchema, conn transport.Conn, hello *command) error {
	p := *game.plan
	p.Systems = []plan.System{{Type: plan.ClientSystem, Run: rc.applyViewLag}}
	c, err := client.New(&p, ecs.NewWorld(), conn, hello.Token, session.DefaultBudget, slog.New(slog.DiscardHandler))
	if err != nil {
		_ = conn.Close("")
		return err
	}
	rc.game, rc.client, rc.inst = game, c, c.Instance
	rc.window, rc.framesReceived, rc.lastReceived = int(hello.Window), 1, time.Now()
	rc.sent, rc.pendingSpawns = map[uint32]*sentEntity{}, map[donburi.Entity]int64{}
	c.Dispatcher.Intercept = rc.queueMessage
	c.SetDisabled(client.Disabled{Interpolation: true, PredictionOfOthers: true})
	c.OnJoin = append(c.OnJoin, func(id ecs.PeerID) {
		rc.out.add(game.event)
		rc.out.add(welcomeEvent{"welcome", uint32(id)})
	})
	c.OnLevel = append(c.OnLevel, func(name string) {
		rc.queueChanges()
		rc.out.add(levelEvent{"level", name})
	})
	c.Events.OnSpawn = append(c.Events.OnSpawn, func(e *donburi.Entry) {
		if plan.MetaOf(e).Kind.Reliable {
			rc.queueSpawn(e) // it may have gone again by the next flush
		}
	})
	return nil
}

// applyViewLag is the replication client's one system. It gives each input the view lag that the remote client has reported.
func (rc *remoteClient) applyViewLag(*plan.Tick) {
	if rc.viewLag <= 0 {
		return
	}
	for e := range ecs.All(rc.inst.World, plan.MetaType) {
		if m := plan.MetaOf(e); m.Mine() {
			m.Lags = plan.Lags{View: rc.viewLag}
		}
	}
}

// update runs one tick. An error ends the session.
func (rc *remoteClient) update(now time.Time) error {
	err := rc.client.Update(now)
	if goodbye, ok := errors.AsType[*transport.GoodbyeError](err); ok {
		err = errors.New(cmp.Or(goodbye.Reason, session.ReasonShutDown))
	}
	rc.resolveSpawns()
	switch {
	case err != nil:
		return err
	case now.Sub(rc.lastReceived) > rc.gateway.opts.Timeout:
		return fmt.Errorf("the client has sent nothing for %v", rc.gateway.opts.Timeout)
	case rc.stream.isIdle() && (rc.window == 0 || rc.unacked < rc.window):
		if frames := rc.flush(now); len(frames) > 0 {
			rc.stream.send(frames)
		}
	}
	if rc.out.bytes > maxWaitingBytes {
		rc.out.take()
		return fmt.Errorf("the client reads too slowly: more than %d MiB wait for it", maxWaitingBytes>>20)
	}
	return nil
}

// flush returns the frames of one update, if there is anything to say. It finds the
// changes only now that they can be sent, so a slow reader gets the newest values and none before.
func (rc *remoteClient) flush(now time.Time) [][]byte {
	if rc.inst.Self == 0 {
		return rc.out.take()
	}
	datagrams, heartbeatDue := rc.client.Session.Link.DatagramsReceived, now.Sub(rc.lastSent) >= heartbeat
	if datagrams != rc.datagramsAtFlush || rc.out.bytes > 0 || heartbeatDue {
		rc.queueChanges()
	}
	rc.datagramsAtFlush = datagrams
	if rc.out.bytes == 0 && !heartbeatDue {
		return nil
	}
	rc.out.add(tickEvent{"tick", int64(rc.client.Frame.RenderTick)})
	frames := rc.out.take()
	rc.unacked += len(frames)
	rc.lastSent = now
	return frames
}

// queueError tells the client of a mistake in one of its frames, if there is one.
func (rc *remoteClient) queueError(frame int64, err error) {
	if fieldErr, ok := errors.AsType[*pack.FieldError](err); ok {
		rc.out.add(errorEvent{"error", frame, fieldErr.Path, err.Error()})
	} else if err != nil {
		rc.out.add(errorEvent{"error", frame, "", err.Error()})
	}
}

// queueMessage passes on a message, after the entities that it refers to. It reports false if the message cannot be encoded.
func (rc *remoteClient) queueMessage(m *plan.Message, target *donburi.Entry, value reflect.Value) bool {
	if !m.Delivery.Reliable() && rc.out.bytes > congestedBytes {
		return true // dropped
	}
	var referenced []*donburi.Entry
	body, err := rc.packer.Marshal(rc.game.messages[m.Name].named, value, func(local uint64) uint32 {
		if e, ok := ecs.Entry(rc.inst.World, donburi.Entity(local)); ok {
			referenced = append(referenced, e)
		}
		return rc.toWire(local)
	})
	if err != nil {
		return false
	}
	event := messageEvent{Type: "message", Name: m.Name, Value: append([]byte(nil), body...)}
	if target != nil {
		event.Entity = uint32(ecs.ID(target))
		referenced = append(referenced, target)
	}
	for _, e := range referenced {
		rc.queueSpawn(e)
	}
	rc.out.add(event)
	return true
}
