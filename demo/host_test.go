//go:build !js

package main

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

func (p *process) waitForTick(event string) int {
	tick, err := strconv.Atoi(p.waitForLine(`msg=` + event + ` .*tick=(\d+)`))
	require.NoError(p.t, err)
	return tick
}

// With -v it prints the figures of docs/persistence.md.
func TestTheCoopOutlastsTwoHosts(t *testing.T) {
	const goesOn = `the game goes on" after=(\S+)`
	ann := start(t, "host -name Ann -addr 127.0.0.1:0")
	join := "host -join " + ann.waitForLine(`-join (\S+)`)
	bob := start(t, join+" -name Bob")
	bob.waitForLine("successor=Bob")
	cat := start(t, join+" -name Cat")
	cat.waitForLine("successor=Bob")
	dan := start(t, join+" -name Dan")
	dan.waitForLine("successor=Bob")
	ann.waitForTick("playing")

	quitAt := time.Now()
	require.NoError(t, ann.Process.Signal(os.Interrupt))
	assert.Equal(t, ann.waitForTick("quitting"), bob.waitForTick("hosting"), "no tick is lost")
	for _, p := range []*process{bob, cat, dan} {
		p.waitForLine(goesOn)
	}
	afterQuit := time.Since(quitAt)
	assert.NoError(t, ann.Wait(), "Ctrl-C ends it cleanly")

	// A killed host cannot say at which tick it died, so that is reckoned from the last one that it printed.
	printedTick, printedAt := bob.waitForTick("playing"), time.Now()
	time.Sleep(rand.N(time.Second)) // to any moment between two saves
	require.NoError(t, bob.Process.Kill())
	killedAt := time.Now()
	cat.waitForLine("the host has gone")
	dan.waitForLine("the host has gone")
	noticedAfter := time.Since(killedAt)
	loadedTick := cat.waitForTick("hosting")
	var afterNotice time.Duration
	for _, p := range []*process{cat, dan} {
		took, err := time.ParseDuration(p.waitForLine(goesOn))
		require.NoError(t, err)
		afterNotice = max(afterNotice, took)
	}
	lost := killedAt.Sub(printedAt) + time.Duration(printedTick-loadedTick)*time.Second/time.Duration(kit.Games["coop"].Rules.TickRate())

	t.Logf("quit: went on after %.2f s; kill: noticed after %.2f s, went on %.2f s later, lost %.2f s",
		afterQuit.Seconds(), noticedAfter.Seconds(), afterNotice.Seconds(), lost.Seconds())
	assert.Less(t, afterQuit, 5*time.Second)
	assert.Less(t, afterNotice, 5*time.Second)
	assert.Less(t, lost, 2*time.Second)
}
