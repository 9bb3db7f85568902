package webconn

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func drain(q *queue) (texts []string) {
	for datagram := q.pop(); datagram != nil; datagram = q.pop() {
		texts = append(texts, string(datagram))
	}
	return texts
}

func TestQueueMakesRoomByDroppingTheOldest(t *testing.T) {
	q := queue{maxBytes: 9}
	for _, text := range []string{"one", "two", "six", "four"} {
		q.push([]byte(text))
	}
	assert.Equal(t, []string{"six", "four"}, drain(&q))
}

func TestQueueDropsTheStaleOnlyForSomethingNewer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := queue{maxBytes: 100, maxAge: 5 * time.Second}
		for _, text := range []string{"a", "b", "c"} {
			q.push([]byte(text))
			time.Sleep(3 * time.Second)
		}
		time.Sleep(time.Hour)
		assert.Equal(t, []string{"b", "c"}, drain(&q))
	})
}

func TestQueueLeavesALentDatagramAlone(t *testing.T) {
	q := queue{maxBytes: 4}
	q.push([]byte("lent"))
	lent := q.pop()
	for range 3 {
		q.push([]byte("next"))
	}
	assert.Equal(t, "lent", string(lent))
}

func TestQueueReusesItsBuffers(t *testing.T) {
	q := queue{maxBytes: 1000}
	datagram := make([]byte, 100)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		q.push(datagram)
		q.pop()
		q.pop()
	}))
}
