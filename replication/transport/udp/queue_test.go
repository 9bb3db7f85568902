package udp

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestQueueAgreesWithASlice(t *testing.T) {
	var q queue
	var model [][]byte
	var held, heldCopy []byte
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 10_000 {
		// Long phases of mostly pushing and mostly popping reach both limits.
		if pushing := i/1000%2 == 0; pushing == (random.IntN(4) > 0) {
			datagram := bytes.Repeat([]byte{byte(i)}, random.IntN(50))
			q.push(datagram)
			if len(model) < queueLimit {
				model = append(model, datagram)
			}
			require.Equal(t, len(model), q.length)
			require.Equal(t, heldCopy, held, "a push leaves the popped datagram alone")
			continue
		}
		held, heldCopy = q.pop(), nil
		if len(model) > 0 {
			heldCopy, model = model[0], model[1:]
		}
		require.Equal(t, heldCopy, held)
	}
}
