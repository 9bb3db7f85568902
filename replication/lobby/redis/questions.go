package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
)

// A question is published on its node's channel as "inbox id body", and answered on that inbox as "id body".

// maxAnswering bounds the questions that a node works on at once.
const maxAnswering = 64

var errNobody = errors.New("the node is not connected to Redis")

// Ask implements [lobby.Directory].
func (d *Directory) Ask(ctx context.Context, node string, question []byte) ([]byte, error) {
	id, answer := rand.Text(), make(chan []byte, 1)
	d.awaited.Store(id, answer)
	defer d.awaited.Delete(id)
	switch listeners, err := d.client.Publish(ctx, d.prefix+node, d.inbox+" "+id+" "+string(question)).Result(); {
	case err != nil:
		return nil, err
	case listeners == 0:
		return nil, errNobody
	}
	select {
	case a := <-answer:
		return a, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *Directory) takeAnswer(message string) {
	id, body, _ := strings.Cut(message, " ")
	if answer, ok := d.awaited.LoadAndDelete(id); ok {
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
		d.client.HDel(ctx, d.hash()[0], node) // if it fails, the report lapses
	}
}
