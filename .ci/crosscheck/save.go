package main

import (
	"bytes"
	"fmt"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/save"
)

func (g *game) writeSave() ([]byte, error) {
	srv, err := g.newServer()
	if err != nil {
		return nil, err
	}
	g.changeWorld(srv.World(), g.random())
	taken, err := save.Take(srv, nil)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	_, err = taken.WriteTo(&file)
	return file.Bytes(), err
}

func (g *game) readSave(file []byte) ([]byte, error) {
	srv, err := replication.NewServer(g.Game, ecs.NewWorld(), nil)
	if err != nil {
		return nil, err
	}
	losses, err := save.Load(srv, bytes.NewReader(file), nil)
	if err != nil {
		return nil, err
	}
	if len(losses) > 0 {
		return nil, fmt.Errorf("values were lost: %v", losses)
	}
	return g.describeWorld(srv.World()), nil
}
