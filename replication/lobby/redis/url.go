package redis

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	goredis "github.com/redis/go-redis/v9"
)

// newClientFunc makes a client that does not retry: the lobby would rather hear of a failure, and carry on alone, than wait.
type newClientFunc func() goredis.UniversalClient

// parseURL tells the three forms of [Open] apart by their options. Its error may quote a password.
func parseURL(address string) (newClientFunc, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err) // the wrapper quotes the whole URL
	case u.Query().Has("master_name"):
		return parseSentinelURL(address)
	case !u.Query().Has("addr"):
		return parseServerURL(address)
	case u.Path != "" && u.Path != "/" && u.Path != "/0":
		return nil, errors.New("a Cluster has only database 0; leave the path out, or for Sentinel add master_name")
	}
	return parseClusterURL(address)
}

func parseServerURL(address string) (newClientFunc, error) {
	o, err := goredis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	o.ContextTimeoutEnabled, o.DialTimeout, o.DialerRetries, o.MaxRetries = true, timeout, 1, -1
	return func() goredis.UniversalClient { return goredis.NewClient(o) }, nil
}

func parseSentinelURL(address string) (newClientFunc, error) {
	o, err := goredis.ParseFailoverURL(address)
	switch {
	case err != nil:
		return nil, err
	case o.MasterName == "":
		return nil, errors.New("master_name is empty; give the name by which the Sentinels know the primary")
	case o.ReplicaOnly || o.RouteByLatency || o.RouteRandomly:
		return nil, errors.New("the lobby needs the primary; leave out replica_only, route_by_latency and route_randomly")
	}
	o.ContextTimeoutEnabled, o.DialTimeout, o.DialerRetries, o.MaxRetries = true, timeout, 1, -1
	o.ReadTimeout = cmp.Or(o.ReadTimeout, timeout) // for what go-redis asks the Sentinels by itself
	return func() goredis.UniversalClient { return goredis.NewFailoverClient(o) }, nil
}

func parseClusterURL(address string) (newClientFunc, error) {
	o, err := goredis.ParseClusterURL(address)
	if err != nil {
		return nil, err
	}
	o.ContextTimeoutEnabled, o.DialTimeout, o.DialerRetries, o.MaxRetries = true, timeout, 1, -1
	o.ReadTimeout = cmp.Or(o.ReadTimeout, timeout) // for what go-redis asks about the Cluster by itself
	return func() goredis.UniversalClient { return goredis.NewClusterClient(o) }, nil
}

// urlError says what is wrong with a URL. It leaves out the users and passwords, since the parser's errors quote parts of them.
func urlError(address string) error {
	if strings.Contains(address, "password=") { // an unencoded "&" or "@" would hide where that password ends
		return errors.New("check its host, port and options; the option password needs master_name, and must be percent-encoded")
	}
	if at := strings.LastIndex(address, "@"); at >= 0 {
		scheme, _, found := strings.Cut(address[:at], "://")
		if !found {
			return errors.New("it has no scheme")
		}
		address = scheme + "://" + address[at+1:]
	}
	if _, err := parseURL(address); err != nil {
		return err
	}
	return errors.New("its user or password has a character that must be percent-encoded")
}
