package redis

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/oyako-net/oyako/replication/lobby"
)

// scriptRules allow the commands that the scripts call.
const scriptRules = "+time +hset +hgetall +hdel +pexpire +pttl"

var (
	// aclRefusal matches a refusal of a command itself, and of one in a script as Redis words it up to 7.0 and from 7.2.
	aclRefusal     = regexp.MustCompile(`^NOPERM |The user executing the script can't|ACL failure in script`)
	refusedCommand = regexp.MustCompile(`to run the '([\w|-]+)' command`)
)

// explain names the mend for an error that comes of how Redis is set up, and returns any other as it is.
// A denial leaves out Redis's own words, which may name the user, because /readyz shows it.
func (d *Directory) explain(err error) error {
	reply, ok := errors.AsType[goredis.Error](err)
	switch {
	case !ok:
		return err
	case goredis.IsAuthError(err):
		return fmt.Errorf("%w: Redis or its Sentinel refuses the login; check the user and password, and that the user is on", lobby.ErrDirectoryDenied)
	case aclRefusal.MatchString(reply.Error()):
		return fmt.Errorf("%w: grant its Redis user %s with ACL SETUSER", lobby.ErrDirectoryDenied, d.missingRules(reply.Error()))
	case errors.Is(err, goredis.Nil): // no command of the directory's own has that reply
		return fmt.Errorf("the Sentinels know no primary of that name; check master_name: %w", err)
	case goredis.HasErrorPrefix(err, "MOVED "):
		return fmt.Errorf("this Redis is a Cluster; give the URL an option addr=host:port, or use a ClusterClient: %w", err)
	}
	return err
}

// missingRules returns the ACL rules that would allow what Redis has refused in these words.
func (d *Directory) missingRules(refusal string) string {
	command := refusedCommand.FindStringSubmatch(refusal)
	switch {
	case command != nil:
		return "+" + command[1]
	case strings.Contains(refusal, "channel"):
		return "&" + d.prefix + "*"
	case strings.Contains(refusal, "key"):
		return "~" + d.hashKey()
	}
	return scriptRules // Redis 7.0 does not say which command of a script it has refused
}
