package netsim

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

// wrappedPipe runs test on synctest's clock, where sleeping takes no time.
func wrappedPipe(t *testing.T, c Conditions, test func(t *testing.T, near *Wrapped, far transport.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		near, far := transport.Pipe()
		test(t, Wrap(near, 1, c), far)
	})
}

func TestWrapWithoutFaultsChangesNothing(t *testing.T) {
	wrappedPipe(t, Conditions{}, func(t *testing.T, near *Wrapped, far transport.Conn) {
		sendNumbers(t, near, 1, 2)
		assertReceives(t, far, nil, 1, 2)
		sendNumbers(t, far, 3)
		assertReceives(t, near, nil, 3)
		assert.Equal(t, far.Info(), near.Info())
		assert.ErrorIs(t, near.Send(make([]byte, near.Info().MaxPayload+1)), transport.ErrTooLarge)
	})
}

func TestWrapDelaysBothWays(t *testing.T) {
	wrappedPipe(t, Conditions{RTT: 2 * time.Second}, func(t *testing.T, near *Wrapped, far transport.Conn) {
		sendNumbers(t, far, 1)
		sendNumbers(t, near, 2)
		time.Sleep(time.Second - 1)
		assertReceives(t, near, nil)
		assertReceives(t, far, nil)
		time.Sleep(time.Nanosecond)
		assertReceives(t, near, nil, 1)
		assertReceives(t, far, nil, 2)
	})
}

func TestWrapLosesBothWaysUntilConditionsChange(t *testing.T) {
	wrappedPipe(t, Conditions{Loss: 1}, func(t *testing.T, near *Wrapped, far transport.Conn) {
		sendNumbers(t, far, 1)
		sendNumbers(t, near, 2)
		var setter sync.WaitGroup
		setter.Go(func() { near.SetConditions(Conditions{Duplicate: 1}) })
		assertReceives(t, near, nil)
		setter.Wait()

		sendNumbers(t, far, 3)
		sendNumbers(t, near, 4)
		assertReceives(t, near, nil, 3, 3)
		assertReceives(t, far, nil, 4, 4)
	})
}

func TestWrapDelaysTheOtherSidesGoodbye(t *testing.T) {
	wrappedPipe(t, Conditions{RTT: 2 * time.Second}, func(t *testing.T, near *Wrapped, far transport.Conn) {
		sendNumbers(t, far, 1)
		require.NoError(t, far.Close("bye"))
		assertReceives(t, near, nil)
		time.Sleep(time.Second)
		assertReceives(t, near, &transport.GoodbyeError{Reason: "bye"}, 1)
		assert.ErrorIs(t, near.Send(nil), transport.ErrClosed)
	})
}

func TestWrapSendsWhatItHoldsBeforeClosing(t *testing.T) {
	wrappedPipe(t, Conditions{RTT: time.Second}, func(t *testing.T, near *Wrapped, far transport.Conn) {
		sendNumbers(t, near, 1)
		require.NoError(t, near.Close("bye"))
		assertReceives(t, far, &transport.GoodbyeError{Reason: "bye"}, 1)
		assertReceives(t, near, transport.ErrClosed)
		assert.ErrorIs(t, near.Send(nil), transport.ErrClosed)
	})
}

func TestWrapDoesNotAllocate(t *testing.T) {
	wrappedPipe(t, Conditions{RTT: 10 * time.Millisecond}, func(t *testing.T, near *Wrapped, far transport.Conn) {
		datagram := make([]byte, 100)
		assert.Zero(t, testing.AllocsPerRun(4, func() {
			for range 100 {
				time.Sleep(time.Millisecond)
				_, _ = near.Send(datagram), far.Send(datagram)
				_, _ = near.Receive()
				_, _ = far.Receive()
			}
		}))
	})
}
