//go:build unix

package redis

import (
	"context"
	"fmt"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// clusterRights are the ACL rules that the manual adds for a Cluster.
const clusterRights = "+cluster|shards +cluster|slots +asking"

// cluster is three primaries with a third of the slots each, and a replica of the one that holds the reports.
type cluster struct {
	holder, replica *server
	others          []*server
}

func (c cluster) all() []*server { return append([]*server{c.holder, c.replica}, c.others...) }

// startCluster starts one that takes a server for down after a second, and has a user oyako with some rights.
func startCluster(t *testing.T, rights string) (c cluster) {
	const slots, config = 16384, replicating + "\ncluster-enabled yes\ncluster-node-timeout 1000\ncluster-replica-validity-factor 0"
	c.replica = startServer(t, config)
	reportsSlot := int(c.replica.do(t, "CLUSTER KEYSLOT oyako:0:nodes").(int64))
	for i := range 3 {
		s := startServer(t, config)
		first, last := slots*i/3, slots*(i+1)/3-1
		require.NoError(t, s.admin.ClusterAddSlotsRange(t.Context(), first, last).Err())
		s.do(t, "CLUSTER SET-CONFIG-EPOCH %d", i+1)
		s.do(t, "CLUSTER MEET 127.0.0.1 %d", c.replica.port)
		if first <= reportsSlot && reportsSlot <= last {
			c.holder = s
		} else {
			c.others = append(c.others, s)
		}
	}
	for _, s := range c.all() {
		s.addUser(t, "oyako", rights)
		until(t, nil, "a server knows every slot", func() bool { return s.says(t, "CLUSTER INFO", "cluster_state:ok") })
	}
	holderID := c.holder.do(t, "CLUSTER MYID")
	c.replica.do(t, "CLUSTER REPLICATE %s", holderID)
	until(t, nil, "the replica follows", func() bool { return c.replica.says(t, "INFO replication", "master_link_status:up") })
	for _, s := range c.all() {
		until(t, nil, "a server knows the replica", func() bool { return s.says(t, "CLUSTER NODES", fmt.Sprint("slave ", holderID)) })
	}
	return c
}

func TestNodesOutliveAClusterFailover(t *testing.T) {
	if testing.Short() {
		t.Skip("Redis fails over in real time")
	}
	t.Parallel()
	together(t, []string{killed, hung, retired}, func(t *testing.T, how string) {
		c := startCluster(t, leastRights+" "+clusterRights)
		a := startLocalNode(t, openURL(t, fmt.Sprintf("redis://oyako:%s@%s?addr=%s", password, c.holder.addr, c.others[0].addr)))
		b := startLocalNode(t, openClient(t, &goredis.UniversalOptions{Addrs: []string{c.holder.addr}, IsClusterMode: true, Username: "oyako", Password: password}))
		checkFailover(t, a, b, c.replica, func() {
			if how == retired {
				c.replica.do(t, "CLUSTER FAILOVER")
			} else {
				require.NoError(t, c.holder.process.Signal(signals[how]))
			}
		})
	})
}

func TestMistakesWithAClusterAreNamed(t *testing.T) {
	if testing.Short() {
		t.Skip("a Cluster forms in real time")
	}
	t.Parallel()
	c := startCluster(t, leastRights)
	url := "redis://oyako:" + password + "@" + c.others[0].addr
	assert.Contains(t, startLocalNode(t, openURL(t, url)).log.String(), "this Redis is a Cluster")

	n := startLocalNode(t, openURL(t, url+"?addr="+c.others[0].addr))
	n.awaitDenial(t, "+cluster|shards")
	for _, s := range c.all() {
		s.do(t, "ACL SETUSER oyako %s", clusterRights)
	}
	until(t, nil, "the node is healthy", n.healthy)
	for _, s := range c.all() {
		s.do(t, "ACL SETUSER oyako -cluster")
	}
	n.awaitDenial(t, "+cluster|shards")
}

func TestAQuestionReachesANodeThatListensAtAnotherServer(t *testing.T) {
	if testing.Short() {
		t.Skip("a Cluster forms in real time")
	}
	t.Parallel()
	c := startCluster(t, leastRights)
	require.NoError(t, c.holder.admin.Set(t.Context(), "{oyako:0:nodes}other", 1, 0).Err()) // a replica is online once it has copied something
	until(t, nil, "the replica is online", func() bool { return !c.holder.says(t, "CLUSTER SHARDS", "loading") })
	d := openClient(t, &goredis.UniversalOptions{Addrs: []string{c.holder.addr}, IsClusterMode: true, Password: adminPassword, ReadOnly: true})
	// This name puts the channel in the slot of the reports, which has the replica.
	defer d.Attach("nodes", func(question []byte) []byte { return question })()
	until(t, nil, "the node listens at the replica", func() bool { return c.replica.says(t, "PUBSUB CHANNELS", "oyako:0:nodes") })
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	answer, err := d.Ask(ctx, "nodes", []byte("echo"))
	require.NoError(t, err)
	assert.Equal(t, "echo", string(answer))
}
