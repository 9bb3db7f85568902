package save_test

import (
	"bytes"
	"fmt"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/save"
)

// earlierSave returns a save from the first build of a game, in which one entity has a Bag.
func earlierSave() *bytes.Buffer {
	type Bag struct{ Arrows, Gold, Luck int }
	game := ecs.NewGame("quest")
	bag := ecs.Component[Bag](game)
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	bag.SetValue(srv.Spawn(nil, bag), Bag{Arrows: 12, Gold: 3, Luck: 7})

	copied, err := save.Take(srv, nil)
	check(err)
	var file bytes.Buffer
	_, err = copied.WriteTo(&file)
	check(err)
	return &file
}

// Since the save was made, Bag has become Inventory and its Arrows have become Ammo.
// Its Gold is now counted in Pence, and its Luck has gone.
func ExampleLoad_laterBuild() {
	type Inventory struct{ Ammo, Pence int }
	game := ecs.NewGame("quest")
	inventory := ecs.Component[Inventory](game)
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)

	losses, err := save.Load(srv, earlierSave(), &save.Options{
		Renamed: map[string]string{"Bag": "Inventory", "Bag.Arrows": "Ammo"},
		Convert: func(l save.Leftover) bool {
			if l.Path != "Bag.Gold" { // a path has the names of the save, not the new ones
				return false
			}
			inventory.Get(l.Entry).Pence = 100 * int(l.Value.(int64))
			return true
		},
	})
	check(err)

	for e := range ecs.All(srv.World(), inventory) {
		fmt.Printf("%+v\n", inventory.GetValue(e))
	}
	for _, loss := range losses {
		fmt.Println("lost", loss.Count, "of", loss.Path)
	}
	// Output:
	// {Ammo:12 Pence:300}
	// lost 1 of Bag.Luck
}
