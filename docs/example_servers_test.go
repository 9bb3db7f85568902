package docs

import (
	"errors"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// A player hosts a game, and is admitted under the key of its account.
func Example_hostWithAKey() {
	game := ecs.NewGame("cottage")
	verifyLogin := func(token string) (account string, err error) { // a real one checks a signature
		if token != "" {
			return "", errors.New("please log in")
		}
		return "host", nil
	}
	srv, err := replication.NewServer(game, ecs.NewWorld(), &replication.ServerOptions{
		Admit: func(a replication.Applicant) (replication.Identity, error) {
			account, err := verifyLogin(a.Token) // your own code
			return replication.Identity{Key: account}, err
		},
	})
	check(err)
	srv.OnJoin(func(p *replication.Peer) { fmt.Println(p.Identity().Key, "has joined") })

	client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
	check(err)
	now := time.Now()
	for range 60 {
		now = now.Add(time.Second / 60)
		// In each frame:
		check(srv.Update(now))
		check(client.Update(now))
	}
	// Output: host has joined
}
