package web

import (
	"context"
	"errors"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

type dialer func(context.Context) (transport.Conn, error)

// race returns the first connection made, or both errors. The fallback starts
// when the preferred dialer has failed or used up its head start; blocked UDP
// gives no error, only silence.
func race(ctx context.Context, preferred, fallback dialer, headStart time.Duration) (transport.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	decided := make(chan struct{})
	defer close(decided)

	won := make(chan transport.Conn)
	failed := make(chan error, 2)
	run := func(dial dialer) {
		conn, err := dial(ctx)
		if err != nil {
			failed <- err
			return
		}
		select {
		case won <- conn:
		case <-decided:
			_ = conn.Close("connected over another transport")
		}
	}

	go run(preferred)
	waiting := time.AfterFunc(headStart, func() { run(fallback) })
	defer waiting.Stop()

	var errs []error
	for len(errs) < cap(failed) {
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			errs = append(errs, err)
			if waiting.Stop() {
				go run(fallback)
			}
		}
	}
	return nil, errors.Join(errs...)
}
