//go:build unix

package redis

import (
	"fmt"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// replicating lets a server copy another, and be copied without delay.
const replicating = "save \"\"\nrepl-diskless-sync-delay 0\nmasterauth " + adminPassword

// startSentinel starts one that knows a primary as "lobby", and takes it for down after a second.
func startSentinel(t *testing.T, primary *server) *server {
	return startServer(t, fmt.Sprintf(`sentinel monitor lobby 127.0.0.1 %d 2
sentinel auth-pass lobby %s
sentinel down-after-milliseconds lobby 1000
sentinel failover-timeout lobby 3000`, primary.port, adminPassword), "--sentinel")
}

func TestNodesOutliveASentinelFailover(t *testing.T) {
	if testing.Short() {
		t.Skip("Redis fails over in real time")
	}
	t.Parallel()
	together(t, []string{killed, hung, retired}, func(t *testing.T, how string) {
		primary := startServer(t, replicating)
		replica := startServer(t, fmt.Sprintf("%s\nreplicaof 127.0.0.1 %d", replicating, primary.port))
		primary.addUser(t, "oyako", leastRights)
		replica.addUser(t, "oyako", leastRights)
		until(t, nil, "the replica follows", func() bool { return replica.says(t, "INFO replication", "master_link_status:up") })
		sentinels := []*server{startSentinel(t, primary), startSentinel(t, primary), startSentinel(t, primary)}
		for _, s := range sentinels {
			until(t, nil, "a Sentinel knows the others", func() bool {
				return s.says(t, "INFO sentinel", "slaves=1,sentinels=3") && s.says(t, "SENTINEL REPLICAS lobby", "master-link-status:ok")
			})
		}

		url := fmt.Sprintf("redis://:%s@%s?addr=%s&master_name=lobby&username=oyako&password=%s", adminPassword, sentinels[0].addr, sentinels[1].addr, password)
		a := startLocalNode(t, openURL(t, url))
		b := startLocalNode(t, openClient(t, &goredis.UniversalOptions{
			Addrs: []string{sentinels[2].addr}, MasterName: "lobby", SentinelPassword: adminPassword, Username: "oyako", Password: password,
		}))
		checkFailover(t, a, b, replica, func() {
			if how == retired {
				sentinels[0].do(t, "SENTINEL FAILOVER lobby")
			} else {
				require.NoError(t, primary.process.Signal(signals[how]))
			}
		})
	})
}

func TestMistakesInASentinelsURLAreNamed(t *testing.T) {
	t.Parallel()
	s := startSentinel(t, startServer(t, ""))
	startLocalNode(t, openURL(t, "redis://:"+password+"@"+s.addr+"?master_name=lobby")).awaitDenial(t, "check the user and password")
	misnamed := startLocalNode(t, openURL(t, "redis://:"+adminPassword+"@"+s.addr+"?master_name=other"))
	assert.Contains(t, misnamed.log.String(), "check master_name")
}
