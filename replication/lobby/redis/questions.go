package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	goredis "github.com/redis/go-redis/v9"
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
	listeners, err := d.send(ctx, node, d.inbox.name+" "+id+" "+string(question))
	_, oneServer := d.client.(*goredis.Client) // a Cluster also delivers to listeners at its other servers, and does not count them
	switch {
	case err != nil:
		return nil, err
	case listeners == 0 && oneServer:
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
	questions := d.subscribe(node, func(message string) {
		inbox, rest, _ := strings.Cut(message, " ")
		id, body, _ := strings.Cut(rest, " ")
		slots <- struct{}{}
		answering.Go(func() {
			defer func() { <-slots }()
			reply := id + " " + string(answer([]byte(body)))
			ctx, cancel := context.WithTimeout(context.Background(), timeout)
			defer cancel()
			_, _ = d.send(ctx, inbox, reply) // if it fails, the asker gives up in time
		})
	})
	d.attached.Store(node, questions)
	return func() {
		d.attached.CompareAndDelete(node, questions)
		questions.stop()
		answering.Wait()
		d.withdraw(node)
	}
}
