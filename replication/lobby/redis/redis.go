package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/oyako-net/oyako/replication/lobby"
)

// timeout bounds each step that has no context of the lobby's.
const timeout = time.Second

// Directory is a [lobby.Directory]. It is safe from any goroutine.
type Directory struct {
	client *goredis.Client
	// prefix starts every key and channel. It holds the database's number, which channels otherwise ignore.
	prefix string
	// inbox is the channel that answers come on. pending maps the id of each open question to a chan []byte for its answer.
	inbox      string
	pending    sync.Map
	closeInbox func()
}

var _ lobby.Directory = (*Directory)(nil)

// Open returns the directory at a URL such as "redis://:password@host:6379/0", or "rediss://" for TLS.
// Each database is a directory of its own. The server need not be up yet; Open waits a few seconds at most.
func Open(address string) (*Directory, error) {
	opts, err := goredis.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL is not of the form redis://host:port: %w", urlError(address))
	}
	// The lobby would rather hear of a failure, and carry on alone, than wait.
	opts.ContextTimeoutEnabled, opts.DialTimeout, opts.DialerRetries, opts.MaxRetries = true, timeout, 1, -1
	d := &Directory{client: goredis.NewClient(opts), prefix: fmt.Sprintf("oyako:%d:", opts.DB), inbox: rand.Text()}
	d.closeInbox = d.subscribe(d.inbox, d.deliverAnswer)
	return d, nil
}

// urlError says what is wrong with a URL. It leaves out the user and password, since the parser's errors quote parts of them.
func urlError(address string) error {
	if at := strings.LastIndex(address, "@"); at >= 0 {
		scheme, _, found := strings.Cut(address[:at], "://")
		if !found {
			return errors.New("it has no scheme")
		}
		address = scheme + "://" + address[at+1:]
	}
	if _, err := goredis.ParseURL(address); err != nil {
		return err
	}
	return errors.New("its user or password has a character that must be percent-encoded")
}

// Close ends the connections. Close the lobby first.
func (d *Directory) Close() error {
	d.closeInbox()
	return d.client.Close()
}

// luaNow sets now, in milliseconds. The scripts read the server's clock, so that the nodes' clocks need not agree.
const luaNow = `local t = redis.call('TIME'); local now = t[1] * 1000 + math.floor(t[2] / 1000)
`

var (
	publishScript = goredis.NewScript(luaNow + `
redis.call('HSET', KEYS[1], ARGV[1], string.format('%.0f ', now + ARGV[3]) .. ARGV[2])
return redis.call('PEXPIRE', KEYS[1], math.max(tonumber(ARGV[3]), redis.call('PTTL', KEYS[1])))`)

	reportsScript = goredis.NewScript(luaNow + `
local all, live = redis.call('HGETALL', KEYS[1]), {}
for i = 1, #all, 2 do
  local lapses, report = string.match(all[i + 1], '^(%d+) (.*)$')
  if lapses and tonumber(lapses) > now then
    table.insert(live, all[i])
    table.insert(live, report)
  else
    redis.call('HDEL', KEYS[1], all[i])
  end
end
return live`)
)

func (d *Directory) hashKey() []string { return []string{d.prefix + "nodes"} }

// Publish implements [lobby.Directory].
func (d *Directory) Publish(ctx context.Context, node string, report []byte, life time.Duration) error {
	return publishScript.Run(ctx, d.client, d.hashKey(), node, report, life.Milliseconds()).Err()
}

// Reports implements [lobby.Directory].
func (d *Directory) Reports(ctx context.Context) (map[string][]byte, error) {
	pairs, err := reportsScript.Run(ctx, d.client, d.hashKey()).StringSlice()
	all := map[string][]byte{}
	for i := 0; i+1 < len(pairs); i += 2 {
		all[pairs[i]] = []byte(pairs[i+1])
	}
	return all, err
}
