//go:build unix

package redis

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

const (
	adminPassword = "admin-hunter2" // of every server's default user
	password      = "hunter2"       // of the lobby's users

	// leastRights are the ACL rules that the manual gives for one server.
	leastRights = "~oyako:0:nodes &oyako:0:* +subscribe +publish +eval +time +hset +hgetall +hdel +pexpire +pttl"
)

// server is a process of redis-server on loopback.
type server struct {
	addr    string
	port    int
	admin   *goredis.Client
	process *os.Process
}

// startServer starts a server with more lines of configuration, and more arguments.
func startServer(t *testing.T, config string, args ...string) *server {
	needRedis(t)
	dir, port := t.TempDir(), freePort(t)
	path := filepath.Join(dir, "redis.conf")
	config = fmt.Sprintf("bind 127.0.0.1\nport %d\ndir %q\nrequirepass %s\n%s\n", port, dir, adminPassword, config)
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))
	command, ready := exec.Command("redis-server", append([]string{path}, args...)...), "eady to accept"
	if len(args) > 0 && args[0] == "--sentinel" {
		ready = "+monitor"
	}
	launch(t, command, ready)
	s := &server{addr: loopback(port), port: port, process: command.Process}
	s.admin = goredis.NewClient(&goredis.Options{Addr: s.addr, Password: adminPassword})
	t.Cleanup(func() { _ = s.admin.Close() })
	return s
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// usedPorts holds each port that freePort has tried.
var usedPorts sync.Map

// freePort returns a port that is free, as is the one 10,000 above it, which a server in a Cluster also takes.
// Both lie below those that the system hands out by itself, so no connection takes them before the server starts.
func freePort(t *testing.T) int {
	free := func(port int) bool {
		l, err := net.Listen("tcp", loopback(port))
		return err == nil && l.Close() == nil
	}
	for range 100 {
		port := 12000 + rand.N(10000)
		if _, used := usedPorts.LoadOrStore(port, true); !used && free(port) && free(port+10000) {
			return port
		}
	}
	require.FailNow(t, "there is no free port")
	return 0
}

// do runs a command, given as words, as the default user.
func (s *server) do(t *testing.T, format string, values ...any) any {
	t.Helper()
	var words []any
	for word := range strings.FieldsSeq(fmt.Sprintf(format, values...)) {
		words = append(words, word)
	}
	reply, err := s.admin.Do(t.Context(), words...).Result()
	require.NoError(t, err)
	return reply
}

// says reports whether the reply to a command has some text.
func (s *server) says(t *testing.T, command, text string) bool {
	t.Helper()
	return strings.Contains(fmt.Sprint(s.do(t, "%s", command)), text)
}

// addUser adds a user with some ACL rules, and returns a URL that logs in as it.
func (s *server) addUser(t *testing.T, name, rules string) (url string) {
	s.do(t, "ACL SETUSER %s on >%s resetchannels %s", name, password, rules)
	return fmt.Sprintf("redis://%s:%s@%s", name, password, s.addr)
}
