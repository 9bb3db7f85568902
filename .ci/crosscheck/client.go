package main

import (
	"context"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

const frameLength = time.Second / 30

// play joins the host's server, and reports to it until that agrees.
func (g *game) play(ctx context.Context, udpAddress, websocketURL string) error {
	conn, err := dial(ctx, udpAddress, websocketURL)
	if err != nil {
		return err
	}
	client, err := replication.NewClient(g.Game, ecs.NewWorld(), conn, nil)
	if err != nil {
		return err
	}
	defer client.Close() //nolint:errcheck // the host has its result by then

	sent, answered, agreed := 0, 0, false
	g.report.On(client, func(_ *ecs.Tick, m ecs.Received[Report]) {
		answered++
		agreed = m.Value.Agreed
	})
	for !agreed {
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("after %d answers: %w", answered, err)
		}
		if answered == maxReports {
			return fmt.Errorf("the server has agreed with none of %d reports", maxReports)
		}
		if me, ok := client.Mine(g.input.typ); ok && answered == sent {
			g.input.typ.SetValue(me, g.inputAt(sent))
			if err := g.report.Send(client, ecs.ToServer(), Report{Number: sent, State: stateOf(client)}); err != nil {
				return err
			}
			sent++
		}
		if err := client.Update(time.Now()); err != nil {
			return err
		}
		time.Sleep(frameLength)
	}
	return nil
}
