package load

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

const (
	// phases is into how many groups the clients fall, whose frames are spread over a tick.
	phases = 8
	// dialPause keeps below the rate at which a listener takes handshakes.
	dialPause = 2 * time.Millisecond
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// orders tell the clients' process what to play, and at which port of this machine.
type orders struct {
	Scene
	Port uint16
}

// Play is the clients' process. It reads its orders from in, and plays until that
// ends. For each further value that it reads, it writes a verdict to out.
func Play(in io.Reader, out io.Writer) error {
	var o orders
	decoder := json.NewDecoder(in)
	if err := decoder.Decode(&o); err != nil {
		return fmt.Errorf("reading the server's orders: %w", err)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	asked := make(chan struct{}, 1) // the server waits for each answer
	go func() {
		for decoder.Decode(new(struct{})) == nil {
			asked <- struct{}{}
		}
		stop(io.EOF)
	}()
	conns := make(chan transport.Conn, o.Clients)
	go func() {
		if err := dial(ctx, o, conns); err != nil {
			stop(err)
		}
	}()

	a := newAudience(o.Scene)
	defer a.leave()
	const pace = time.Second / crowd.Rate / phases
	for n, start := 0, time.Now(); ctx.Err() == nil; n++ {
		n = max(n, int(time.Since(start)/pace)-phases) // frames that were missed are not made up for
		time.Sleep(time.Until(start.Add(time.Duration(n) * pace)))
		for len(conns) > 0 {
			if err := a.join(<-conns); err != nil {
				return err
			}
		}
		if a.frame(time.Now(), n%phases, phases); len(asked) > 0 {
			<-asked
			if err := json.NewEncoder(out).Encode(a.verdict()); err != nil {
				return err
			}
		}
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func dial(ctx context.Context, o orders, conns chan<- transport.Conn) error {
	const dialers = 8
	turns := time.NewTicker(dialPause)
	defer turns.Stop()
	errs := make(chan error, dialers)
	for first := range dialers {
		go func() {
			var err error
			for i := first; i < o.Clients && err == nil; i += dialers {
				<-turns.C
				var conn transport.Conn
				if conn, err = udp.Dial(ctx, netip.AddrPortFrom(loopback, o.Port).String(), nil); err == nil {
					conns <- conn
				}
			}
			errs <- err
		}()
	}
	var err error
	for range dialers {
		err = cmp.Or(err, <-errs)
	}
	return err
}
