//go:build unix

package redis

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// awaitDenial waits for /readyz and the log to name a mend, and for the metrics to show the fault.
func (n *localNode) awaitDenial(t *testing.T, mend string) {
	t.Helper()
	until(t, nil, "/readyz and the log name "+mend, func() bool {
		status, why := n.get("/readyz")
		assert.NotContains(t, why, password)
		_, gauges := n.get("/metrics")
		return status == http.StatusServiceUnavailable && strings.Contains(why, mend) && strings.Contains(n.log.String(), mend) &&
			strings.Contains(gauges, "\noyako_ready 0\n") && strings.Contains(gauges, "\noyako_directory_up 0\n")
	})
}

func TestAUserWithoutChannelRightsIsNotReady(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	url := s.addUser(t, "oyako", "~* +@all")
	a, b := startLocalNode(t, openURL(t, url)), startLocalNode(t, openURL(t, url))
	require.Error(t, joinAcross(t, a, b))
	require.False(t, a.healthy(), "joins across nodes fail")
	a.awaitDenial(t, "&oyako:0:*")

	s.do(t, "ACL SETUSER oyako &oyako:0:*")
	awaitJoins(t, a, b)
}

func TestEachRightIsNamedWheneverItIsMissing(t *testing.T) {
	if testing.Short() {
		t.Skip("nodes check their rights in real time")
	}
	t.Parallel()
	together(t, strings.Fields(leastRights), func(t *testing.T, rule string) {
		removal := map[byte]string{'~': "resetkeys", '&': "resetchannels", '+': "-" + rule[1:]}[rule[0]]
		s := startServer(t, "")
		other := startLocalNode(t, openURL(t, s.addUser(t, "other", leastRights)))
		n := startLocalNode(t, openURL(t, s.addUser(t, "oyako", leastRights+" "+removal)))
		n.awaitDenial(t, rule)

		s.do(t, "ACL SETUSER oyako %s", rule)
		awaitJoins(t, n, other)

		s.do(t, "ACL SETUSER oyako %s", removal)
		n.awaitDenial(t, rule)

		s.do(t, "ACL SETUSER oyako %s", rule)
		awaitJoins(t, n, other)
	})
}

func TestARefusedLoginIsNotReady(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	startLocalNode(t, openURL(t, "redis://"+s.addr)).awaitDenial(t, "check the user and password")
	n := startLocalNode(t, openURL(t, "redis://oyako:"+password+"@"+s.addr))
	n.awaitDenial(t, "check the user and password")

	s.addUser(t, "oyako", leastRights)
	awaitJoins(t, n, startLocalNode(t, openURL(t, "redis://:"+adminPassword+"@"+s.addr)))
}

func TestAnotherDatabaseNeedsRightsOfItsOwn(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	n := startLocalNode(t, openURL(t, s.addUser(t, "oyako", leastRights)+"/3"))
	for _, rule := range []string{"+select", "&oyako:3:*", "~oyako:3:nodes"} {
		n.awaitDenial(t, rule)
		s.do(t, "ACL SETUSER oyako %s", rule)
	}
	until(t, nil, "the node is healthy", n.healthy)
}
