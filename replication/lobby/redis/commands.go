package redis

import (
	"context"

	goredis "github.com/redis/go-redis/v9"
)

// run sends a command, and gives up when ctx is done. After an error the command may still be in use, so do not read it.
func (d *Directory) run(ctx context.Context, cmd goredis.Cmder) error {
	done := make(chan error, 1)
	go func() { done <- d.client.Process(ctx, cmd) }() // by default, go-redis waits for a reply beyond the context's deadline
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		d.reloadCluster()
	}
	return d.explain(err)
}

// reloadCluster makes a Cluster's client ask, in the background, which servers are primaries now.
// A timeout does not make go-redis do that, so it would keep to a primary that has hung for up to a minute.
func (d *Directory) reloadCluster() {
	if c, ok := d.client.(interface{ ReloadState(context.Context) }); ok {
		c.ReloadState(context.Background())
	}
}

// eval runs a script on the hash of reports. That is its only key, so it never spans the slots of a Cluster.
// It sends the script's text each time, so a server that has just taken over needs no loading.
func (d *Directory) eval(ctx context.Context, script string, args ...any) ([]string, error) {
	cmd := goredis.NewStringSliceCmd(ctx, append([]any{"eval", script, 1, d.hashKey()}, args...)...)
	if err := d.run(ctx, cmd); err != nil {
		return nil, err
	}
	return cmd.Val(), nil
}

// noRetryCmd is a command that go-redis does not send again when its reply is lost, whatever the client's MaxRetries.
type noRetryCmd struct{ *goredis.IntCmd }

// NoRetry overrides the method of [goredis.Cmder].
func (noRetryCmd) NoRetry() bool { return true }

// send publishes a message at most once, on the channel with a name. It returns how many listen at the server that took it.
func (d *Directory) send(ctx context.Context, name, message string) (listeners int64, err error) {
	cmd := goredis.NewIntCmd(ctx, "publish", d.prefix+name, message)
	cmd.SetFirstKeyPos(1) // chooses among several servers by the channel, as subscribing does
	if err := d.run(ctx, noRetryCmd{cmd}); err != nil {
		return 0, err
	}
	return cmd.Val(), nil
}
