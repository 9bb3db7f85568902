package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

// A question is published on its node's channel as "inbox id body", and answered on that inbox as "id body".

// maxAnswering bounds the questions that a node works on at once.
const maxAnswering = 64

var errNotSubscribed = errors.New("the node is not connected to Redis")

// Ask implements [lobby.Directory].
func (d *Directory) Ask(ctx context.Context, node string, question []byte) ([]byte, error) {
	id, answer := rand.Text(), make(chan []byte, 1)
	d.pending.Store(id, answer)
	defer d.pending.Delete(id)
	listeners, err := d.client.Publish(ctx, d.prefix+node, d.inbox+" "+id+" "+string(question)).Result()
	switch {
	case err != nil:
		return nil, err
	case listeners == 0:
		return nil, errNotSubscribed
	}
	select {
	case a := <-answer:
		return a, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *Directory) deliverAnswer(message string) {
	id, body, _ := strings.Cut(message, " ")
	if answer, ok := d.pending.LoadAndDelete(id); ok {
		answer.(chan []byte) <- []byte(body)
	}
}

// Attach implements [lobby.Directory].
func (d *Directory) Attach(node string, answer func([]byte) []byte) (detach func()) {
	var answering sync.WaitGroup
	slots := make(chan struct{}, maxAnswering)
	stop := d.subscribe(node, func(message string) {
		inbox, rest, _ := strings.Cut(message, " ")
		id, body, _ := strings.Cut(rest, " ")
		slots <- struct{}{}
		answering.Go(func() {
			defer func() { <-slots }()
			reply := id + " " + string(answer([]byte(body)))
			ctx, cancel := context.WithTimeout(context.Background(), timeout)
			defer cancel()
			d.client.Publish(ctx, d.prefix+inbox, reply) // if it fails, the asker gives up in time
		})
	})
	return func() {
		stop()
		answering.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		d.client.HDel(ctx, d.hashKey()[0], node) // if it fails, the report expires
	}
}

// retryInterval is the wait between two attempts to subscribe.
const retryInterval = 250 * time.Millisecond

// subscribe passes a channel's messages to handle, until stop. It returns once
// the first attempt has succeeded or failed, and subscribes again whenever the connection is lost.
func (d *Directory) subscribe(channel string, handle func(string)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	first := make(chan struct{})
	firstAttemptDone := sync.OnceFunc(func() { close(first) })
	var reading sync.WaitGroup
	reading.Go(func() {
		for ctx.Err() == nil {
			d.listen(ctx, channel, firstAttemptDone, handle)
			firstAttemptDone()
			netutil.Sleep(ctx, retryInterval)
		}
	})
	<-first
	return func() {
		cancel()
		reading.Wait()
	}
}

// listen serves one connection until it fails or leaves a ping unanswered. The library's own
// health check only sends pings, and would keep a connection that leads nowhere until TCP gives up.
func (d *Directory) listen(ctx context.Context, channel string, confirmed func(), handle func(string)) {
	subscribeCtx, cancel := context.WithTimeout(ctx, timeout)
	sub := d.client.Subscribe(subscribeCtx, d.prefix+channel)
	cancel()
	closeSub := func() { _ = sub.Close() } // also interrupts a read, which no context does
	defer closeSub()
	defer context.AfterFunc(ctx, closeSub)()

	for awaitingReply := true; ; {
		received, err := sub.ReceiveTimeout(ctx, timeout)
		switch {
		case err == nil:
			awaitingReply = false
			confirmed()
			if m, ok := received.(*goredis.Message); ok {
				handle(m.Payload)
			}
		case awaitingReply || !errors.Is(err, os.ErrDeadlineExceeded) || sub.Ping(ctx) != nil:
			return
		default:
			awaitingReply = true
		}
	}
}
