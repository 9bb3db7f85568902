package netutil

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestQueueInsertsDropsAndDeletesBehindALentDatagram(t *testing.T) {
	var q Queue[int]
	for tag, text := range []string{"lent", "dropped", "", "deleted", "last"} {
		q.Push(tag, []byte(text))
	}
	lent := q.Pop()
	assert.Equal(t, len("dropped"), q.Drop())
	q.DeleteFunc(func(tag int) bool { return tag == 3 })
	q.Insert(1, 9, []byte("inserted"))
	assert.Equal(t, "lent", string(lent))
	assert.Equal(t, 9, q.Tag(1))

	var texts []string
	for datagram := q.Pop(); datagram != nil; datagram = q.Pop() {
		texts = append(texts, string(datagram))
	}
	assert.Equal(t, []string{"", "inserted", "last"}, texts)
}
