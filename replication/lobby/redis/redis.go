package redis

import (
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/oyako-net/oyako/replication/lobby"
)

// timeout bounds each step that has no context of the lobby's.
const timeout = time.Second

// Directory is a [lobby.Directory]. It is safe from any goroutine.
type Directory struct {
	client     goredis.UniversalClient
	ownsClient bool // Open made it
	// prefix starts every key and channel. It holds the database's number, which channels otherwise ignore.
	prefix string

	inbox    *subscription // where answers arrive
	pending  sync.Map      // the id of each open question, to a chan []byte for its answer
	attached sync.Map      // the name of each attached node, to the *subscription where its questions arrive
}

var _ lobby.Directory = (*Directory)(nil)

// Open returns the directory at a URL, whose other options are those that go-redis parses:
//
//	redis://user:password@host:6379/0                               one server
//	redis://one:26379?addr=two:26379&master_name=m&password=secret  the primary that these Sentinels know as m
//	redis://user:password@one:6379?addr=two:6379                    the Cluster that these servers belong to
//
// The scheme "rediss" adds TLS. Each database is a directory of its own.
// The server need not be up yet; Open waits a few seconds at most.
func Open(address string) (*Directory, error) {
	newClient, err := parseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL is not of the form redis://host:port: %w", urlError(address))
	}
	d := New(newClient())
	d.ownsClient = true
	return d, nil
}

// New returns the directory that a client reaches, for what a URL cannot say, such as a certificate.
// The client stays the caller's to use, and to close after the directory.
// The server need not be up yet; New waits a few seconds at most.
//
// The client needs no particular options. A ReadTimeout of a second lets it leave a server that has hung sooner.
func New(client goredis.UniversalClient) *Directory {
	database := 0
	if c, ok := client.(interface{ Options() *goredis.Options }); ok {
		database = c.Options().DB
	}
	d := &Directory{client: client, prefix: fmt.Sprintf("oyako:%d:", database)}
	d.inbox = d.subscribe(rand.Text(), d.deliverAnswer)
	return d
}

// Close ends the directory's connections. It leaves open a client that was given to [New]. Close the lobby first.
func (d *Directory) Close() error {
	d.inbox.stop()
	if d.ownsClient {
		return d.client.Close()
	}
	return nil
}
