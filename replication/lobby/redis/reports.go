package redis

import (
	"cmp"
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/oyako-net/oyako/replication/lobby"
)

// The reports are one hash, from a node's name to "expiry report". The expiry is in milliseconds since 1970.

// luaNow sets now, in milliseconds. The scripts read the server's clock, so that the nodes' clocks need not agree.
const luaNow = `local t = redis.call('TIME'); local now = t[1] * 1000 + math.floor(t[2] / 1000)
`

// luaCheckRights fails if the user lacks a command that only reportsScript needs, and changes nothing.
// It reads the hash only if that will be refused, or if Redis is older than 7 and cannot tell beforehand.
const luaCheckRights = `redis.call('HDEL', KEYS[1], '')
if not (redis.acl_check_cmd and redis.acl_check_cmd('HGETALL', KEYS[1])) then
  redis.call('HGETALL', KEYS[1])
end
`

// luaCheckClusterRights fails as Redis would if the user may not ask which servers are primaries.
// go-redis asks that in the background and hides a refusal, which would otherwise show only in a failover.
const luaCheckClusterRights = `local may = redis.acl_check_cmd
if may and not may('CLUSTER', 'SHARDS') and not may('CLUSTER', 'SLOTS') then
  return redis.error_reply("NOPERM no permissions to run the 'cluster|shards' command")
end
`

// publishScript takes a node's name, its report and the report's life in milliseconds.
const publishScript = luaNow + luaCheckRights + `
local life = math.max(tonumber(ARGV[3]), redis.call('PTTL', KEYS[1]))
redis.call('HSET', KEYS[1], ARGV[1], string.format('%.0f ', now + ARGV[3]) .. ARGV[2])
redis.call('PEXPIRE', KEYS[1], life)
return {}`

// reportsScript returns names and reports in turn, and deletes those that have expired.
const reportsScript = luaNow + `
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
return live`

func (d *Directory) hashKey() string { return d.prefix + "nodes" }

// Publish implements [lobby.Directory]. It also fails while questions cannot reach the node, or answers this directory.
// If Redis's user lacks a right, the error matches [lobby.ErrDirectoryDenied] and names the rule to grant.
func (d *Directory) Publish(ctx context.Context, node string, report []byte, life time.Duration) error {
	failure := d.inbox.failure()
	if questions, ok := d.attached.Load(node); ok && failure == nil {
		failure = questions.(*subscription).failure()
	}
	if errors.Is(failure, lobby.ErrDirectoryDenied) {
		return failure // without a report, so that other nodes stop asking one that cannot answer
	}
	script := publishScript
	if c, ok := d.client.(*goredis.ClusterClient); ok && c.Options().ClusterSlots == nil {
		script = luaCheckClusterRights + script
	}
	_, err := d.eval(ctx, script, node, report, life.Milliseconds())
	return cmp.Or(err, failure)
}

// Reports implements [lobby.Directory].
func (d *Directory) Reports(ctx context.Context) (map[string][]byte, error) {
	pairs, err := d.eval(ctx, reportsScript)
	all := map[string][]byte{}
	for i := 0; i+1 < len(pairs); i += 2 {
		all[pairs[i]] = []byte(pairs[i+1])
	}
	return all, err
}

// withdraw deletes a node's report. If that fails, the report expires.
func (d *Directory) withdraw(node string) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_ = d.run(ctx, goredis.NewIntCmd(ctx, "hdel", d.hashKey(), node))
}
