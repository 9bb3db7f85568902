package redis

import (
	"context"
	"errors"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

// A subscription checks itself every second: it subscribes again, publishes a probe on its own channel, and waits to hear it.
// A ping would prove less. It is also answered for a user who may not publish, and by a primary that has been replaced.

const (
	probe         = "" // no question or answer is empty
	probeInterval = time.Second
	maxSilence    = probeInterval + timeout // after which a connection is replaced
	retryInterval = 250 * time.Millisecond  // between two connections
)

var errSilent = errors.New("what the node publishes in Redis does not come back to it")

// subscription passes on the messages of one channel, and connects again whenever it stops hearing them.
type subscription struct {
	directory *Directory
	name      string // of the channel, without the prefix
	handle    func(message string)

	cancel       context.CancelFunc
	running      sync.WaitGroup
	firstChecked func() // lets subscribe return

	mu  sync.Mutex
	err error // why the last connection ended, until a later one hears its probe
}

// subscribe passes a channel's messages to handle, one at a time. It returns once the first connection has worked or failed.
func (d *Directory) subscribe(name string, handle func(string)) *subscription {
	ctx, cancel := context.WithCancel(context.Background())
	checked := make(chan struct{})
	s := &subscription{directory: d, name: name, handle: handle, cancel: cancel, firstChecked: sync.OnceFunc(func() { close(checked) })}
	s.running.Go(func() {
		for ctx.Err() == nil {
			s.setFailure(d.explain(s.listen(ctx)))
			d.reloadCluster()
			netutil.Sleep(ctx, retryInterval)
		}
	})
	<-checked
	return s
}

// stop returns once handle will not be called again.
func (s *subscription) stop() {
	s.cancel()
	s.running.Wait()
}

// failure returns why the subscription does not work, or nil if it does.
func (s *subscription) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *subscription) setFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
	s.firstChecked()
}

// listen serves one connection, and returns why it has ended. It leaves all calls of go-redis
// to other goroutines, since those wait as long as the client's options say.
func (s *subscription) listen(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	messages := make(chan string)
	go func() { end(s.receive(ctx, messages)) }()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(maxSilence):
			return errSilent
		case message := <-messages:
			if message == probe {
				s.setFailure(nil)
			} else {
				s.handle(message)
			}
		}
	}
}

// receive opens a connection and reads it, until it fails or ctx is done. It answers each confirmation with a probe.
func (s *subscription) receive(ctx context.Context, messages chan<- string) error {
	subscribeCtx, cancel := context.WithTimeout(ctx, timeout)
	conn := s.directory.client.Subscribe(subscribeCtx, s.directory.prefix+s.name) // Receive reports a failure
	cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // also interrupts a read, which no context does
	go s.renew(ctx, conn)
	for {
		received, err := conn.Receive(ctx)
		switch received := received.(type) {
		case *goredis.Subscription:
			err = s.sendProbe(ctx)
		case *goredis.Message:
			select {
			case messages <- received.Payload:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		if err != nil {
			return err
		}
	}
}

// renew subscribes to the same channel at every probeInterval. Redis confirms that, or refuses it if the user has lost a right.
func (s *subscription) renew(ctx context.Context, conn *goredis.PubSub) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = conn.Subscribe(ctx, s.directory.prefix+s.name) // a failure shows as silence
		}
	}
}

func (s *subscription) sendProbe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := s.directory.send(ctx, s.name, probe)
	return err
}
