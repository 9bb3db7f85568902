package docs

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// networking matches a use of the networking packages or of a value from them, and a declaration of how something travels.
var networking = regexp.MustCompile(`\b(replication|udp|netsim|srv|client|m|racer)\.[A-Z]|welcome\(|net:"|ecs\.(Predicted|Input)`)

func TestTheTutorialIsWholeAndShort(t *testing.T) {
	shown, err := snippets("tutorial.md")
	require.NoError(t, err)
	files, err := filepath.Glob("tutorial/race/*.go")
	require.NoError(t, err)

	lines, networked := 0, 0
	for _, file := range files {
		source, err := read(file)
		require.NoError(t, err)
		assert.Contains(t, shown, snippet{file, source}, "the page must show all of %s", file)
		for line := range strings.Lines(source) {
			if strings.TrimSpace(line) != "" {
				lines++
			}
			if networking.MatchString(line) {
				networked++
			}
		}
	}
	assert.Less(t, lines, 100)
	assert.LessOrEqual(t, networked, 20)
	page, err := read("tutorial.md")
	require.NoError(t, err)
	assert.Contains(t, page, fmt.Sprintf("%d lines of Go, of which %d", lines, networked))
}

func TestTheTutorialsGameRunsOverUDP(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs a program")
	}
	program := filepath.Join(t.TempDir(), "race.exe")
	output, err := exec.Command("go", "build", "-o", program, "./tutorial/race").CombinedOutput()
	require.NoError(t, err, "%s", output)
	free, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())

	start := func(mode string) (keyboard io.Writer, screen *bufio.Scanner) {
		ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
		cmd := exec.CommandContext(ctx, program, mode, free.LocalAddr().String())
		keyboard, err := cmd.StdinPipe()
		require.NoError(t, err)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { stop(); _ = cmd.Wait() })
		return keyboard, bufio.NewScanner(out)
	}
	await := func(screen *bufio.Scanner, want string) {
		for !strings.Contains(screen.Text(), want) {
			require.True(t, screen.Scan(), "the screen never showed %q", want)
		}
	}

	start("serve")
	keyboard, own := start("join")
	go func() {
		for own.Scan() { // a full pipe would stop the player
			continue
		}
	}()
	_, rival := start("join")
	await(rival, "o_o")
	_, err = io.WriteString(keyboard, "\n")
	require.NoError(t, err)
	await(rival, "  o_o")
}
