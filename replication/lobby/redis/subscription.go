package redis

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// retryGap is the wait between two attempts to subscribe.
const retryGap = 250 * time.Millisecond

// subscribe passes a channel's messages to take, until stop. It returns once
// the first attempt has been decided, and subscribes again whenever that is lost.
func (d *Directory) subscribe(channel string, take func(string)) (stop func()) {
	life, end := context.WithCancel(context.Background())
	first := make(chan struct{})
	decided := sync.OnceFunc(func() { close(first) })
	var reading sync.WaitGroup
	reading.Go(func() {
		for life.Err() == nil {
			d.listen(life, channel, decided, take)
			decided()
			select {
			case <-life.Done():
			case <-time.After(retryGap):
			}
		}
	})
	<-first
	return func() {
		end()
		reading.Wait()
	}
}

// listen serves one connection until it fails or leaves a ping unanswered. The library's own
// health check only sends pings, and would keep a connection that leads nowhere until TCP gives up.
func (d *Directory) listen(life context.Context, channel string, confirmed func(), take func(string)) {
	ctx, cancel := context.WithTimeout(life, timeout)
	sub := d.client.Subscribe(ctx, d.prefix+channel)
	cancel()
	hangUp := func() { _ = sub.Close() } // which also ends a read, as no context does
	defer hangUp()
	defer context.AfterFunc(life, hangUp)()

	for expecting := true; ; {
		heard, err := sub.ReceiveTimeout(life, timeout)
		switch {
		case err == nil:
			expecting = false
			confirmed()
			if m, ok := heard.(*goredis.Message); ok {
				take(m.Payload)
			}
		case expecting || !errors.Is(err, os.ErrDeadlineExceeded) || sub.Ping(life) != nil:
			return
		default:
			expecting = true
		}
	}
}
