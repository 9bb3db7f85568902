package save_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/save"
)

func newServer(t testing.TB) *replication.Server {
	srv, err := replication.NewServer(island, ecs.NewWorld(), nil)
	require.NoError(t, err)
	return srv
}

// tryLoad loads a file within 16 MiB. If that fails, it checks that the server is as it was.
func tryLoad(t testing.TB, r io.Reader) error {
	srv, opts := newServer(t), *islandOptions
	opts.MaxBytes = 16 << 20
	entities := srv.World().Len()
	_, err := save.Load(srv, r, &opts)
	if err != nil {
		require.Equal(t, entities, srv.World().Len())
		require.Zero(t, *weather.Get(srv.World()))
		require.Zero(t, srv.Tick())
		require.Empty(t, srv.Level())
		return err
	}
	now := time.Now()
	return errors.Join(srv.Update(now), srv.Update(now.Add(time.Second/10)))
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	file := saved(t, livedInIsland(t).Server, islandOptions)
	for i := range file {
		require.ErrorIs(t, tryLoad(t, bytes.NewReader(file[:i])), save.ErrCutShort, i)
		damaged, want := slices.Clone(file), save.ErrDamaged
		damaged[i] ^= 0x10
		if i < 9 {
			want = save.ErrFormat
		}
		require.ErrorIs(t, tryLoad(t, bytes.NewReader(damaged)), want, i)
	}
	require.NoError(t, tryLoad(t, iotest.OneByteReader(bytes.NewReader(file))))
}

// forged returns a file with right checksums around a header and values.
func forged(header string, values ...byte) []byte {
	return save.EncodeFile(slices.Concat(binary.AppendUvarint(nil, uint64(len(header))), []byte(header), values))
}

func TestForeignAndLyingFilesAreRefusedWithTheirCause(t *testing.T) {
	newer := saved(t, newServer(t), nil)
	newer[9] = 2
	binary.LittleEndian.PutUint32(newer[19:], crc32.Checksum(newer[:19], crc32.MakeTable(crc32.Castagnoli)))
	const one = `{"game":"island","groups":[{"count":%d,"replicated":true,"components":[0]}],"components":[{"name":"Gone"}],"types":[%s]}`
	for want, file := range map[string][]byte{
		"does not start as a save does":  make([]byte, 100),
		"it is an archive":               []byte("PK\x03\x04"),
		"as if it were text":             []byte("\xc2\x89OYSAVE\n"),
		"it is a recording":              []byte("\x89OYAKO\r\n, which is a recording"),
		"use a later release":            newer,
		`of game "moon"`:                 forged(`{"game":"moon"}`),
		"in its header: ":                forged(`{"game"`),
		"a type is unknown":              forged(fmt.Sprintf(one, 1, `{"form":"list","elem":1}`)),
		"more than 16777216 bytes":       save.EncodeFile(make([]byte, 17<<20)),
		"raise Options.MaxBytes":         forged(fmt.Sprintf(one, 1<<30, `{"form":"bool"}`)),
		"its values lie too deep":        forged(fmt.Sprintf(one, 1, `{"form":"struct","fields":[{"name":"A"},{"name":"B"}]}`), 1, 1, 0, 0, 0),
		"a number is missing or out of":  forged(fmt.Sprintf(one, 1, `{"form":"list"}`), 1, 1, 0, 0, 0, 0xff, 0xff, 0x7f),
		"goes on after its last value":   forged(fmt.Sprintf(one, 1, `{"form":"bool"}`), 1, 1, 0, 0, 0, 1, 1),
		"id or key is missing or comes ": forged(`{"game":"island","last_player":1,"players":[{"id":2,"key":"AA=="}]}`),
	} {
		assert.ErrorContains(t, tryLoad(t, bytes.NewReader(file)), want)
	}
	assert.ErrorIs(t, tryLoad(t, iotest.ErrReader(io.ErrClosedPipe)), io.ErrClosedPipe)
}

func FuzzFile(f *testing.F) {
	f.Add(saved(f, livedInIsland(f).Server, islandOptions))
	f.Fuzz(func(t *testing.T, file []byte) { _ = tryLoad(t, bytes.NewReader(file)) })
}

// FuzzContent gets past the checksums.
func FuzzContent(f *testing.F) {
	c, err := save.Take(livedInIsland(f).Server, islandOptions)
	require.NoError(f, err)
	length, size := binary.Uvarint(c.Content())
	f.Add(string(c.Content()[size:][:length]), c.Content()[size:][length:])
	f.Fuzz(func(t *testing.T, header string, values []byte) {
		_ = tryLoad(t, bytes.NewReader(forged(header, values...)))
	})
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.save")
	c, err := save.Take(livedInIsland(t).Server, islandOptions)
	require.NoError(t, err)
	require.NoError(t, c.WriteFile(path))
	require.ErrorContains(t, c.WriteFile(filepath.Dir(path)), "is a folder")
	longPath := filepath.Join(filepath.Dir(path), strings.Repeat("w", 250)) // leaves no room for a temporary file's name
	require.NoError(t, os.Rename(path, longPath))
	require.ErrorContains(t, c.WriteFile(longPath), "w.tmp-")
	file, err := os.ReadFile(longPath)
	require.NoError(t, err)
	checkIsland(t, file)
}

// needUnixFiles skips a test of permissions or symbolic links where those work otherwise.
func needUnixFiles(t *testing.T) {
	if runtime.GOOS == "windows" || runtime.GOOS == "js" {
		t.Skip("this system's files are not those of Unix")
	}
}

func TestASaveIsPrivate(t *testing.T) {
	needUnixFiles(t)
	path := filepath.Join(t.TempDir(), "world.save")
	require.NoError(t, os.WriteFile(path, []byte("an earlier save"), 0o600))
	require.NoError(t, os.Chmod(path, 0o644))
	c, err := save.Take(livedInIsland(t).Server, islandOptions)
	require.NoError(t, err)
	require.NoError(t, c.WriteFile(path))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestASaveRemovesOnlyItsOwnOldTemporaryFiles(t *testing.T) {
	folder, earlier := t.TempDir(), time.Now().Add(-time.Hour)
	for _, name := range []string{"world.save.tmp-1", "world.save.tmp-mine", "world.save.tmp-", "other.save.tmp-1"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("half a save"), 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(folder, name), earlier, earlier))
	}
	require.NoError(t, os.WriteFile(filepath.Join(folder, "world.save.tmp-2"), []byte("another process is writing this"), 0o600))
	c, err := save.Take(livedInIsland(t).Server, islandOptions)
	require.NoError(t, err)
	require.NoError(t, c.WriteFile(filepath.Join(folder, "world.save")))

	left, err := fs.Glob(os.DirFS(folder), "*")
	require.NoError(t, err)
	assert.Equal(t, []string{"other.save.tmp-1", "world.save", "world.save.tmp-", "world.save.tmp-2", "world.save.tmp-mine"}, left)
}

func TestTheFirstSaveFollowsLinksAsLaterOnesDo(t *testing.T) {
	needUnixFiles(t)
	folder, volume := t.TempDir(), t.TempDir()
	path, target := filepath.Join(folder, "world.save"), filepath.Join(volume, "1.save")
	require.NoError(t, os.Symlink(filepath.Join(volume, "current.save"), path))
	require.NoError(t, os.Symlink("1.save", filepath.Join(volume, "current.save")))
	c, err := save.Take(livedInIsland(t).Server, islandOptions)
	require.NoError(t, err)
	for range 2 {
		require.NoError(t, c.WriteFile(path))
		file, err := os.ReadFile(target)
		require.NoError(t, err)
		checkIsland(t, file)
		_, err = os.Readlink(path)
		require.NoError(t, err)
	}
}

var kills = flag.Int("kills", 10, "how often a process is killed while it saves")

const (
	savingTo = "OYAKO_TEST_SAVING_TO" // set in that process
	huts     = 2000
)

// saveForEver saves again and again, each time with another number in all of its huts.
func saveForEver(t *testing.T, path string) {
	srv := newServer(t)
	for range huts {
		srv.Spawn(nil, hut)
	}
	for n := range 100_000 {
		for e := range ecs.All(srv.World(), hut) {
			place.SetValue(e, Place{float32(n), rand.Float32()})
		}
		c, err := save.Take(srv, nil)
		require.NoError(t, err)
		require.NoError(t, c.WriteFile(path))
		fmt.Println("saved")
	}
}

// startSaver runs the calling test again in a process that saves to a path for ever. It returns after the first save.
func startSaver(t *testing.T, path string) (*exec.Cmd, *bufio.Scanner) {
	if runtime.GOOS == "js" {
		t.Skip("wasm has no processes")
	}
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	process.Env = append(os.Environ(), savingTo+"="+path)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	err = process.Start()
	if errors.Is(err, syscall.ENOEXEC) {
		t.Skip("this test runs in an emulator, without which the system cannot start it again")
	}
	require.NoError(t, err)
	lines := bufio.NewScanner(out)
	awaitSave(t, lines)
	return process, lines
}

func awaitSave(t *testing.T, lines *bufio.Scanner) {
	require.True(t, lines.Scan())
	require.Equal(t, "saved", lines.Text())
}

func kill(t *testing.T, process *exec.Cmd) {
	require.NoError(t, process.Process.Kill())
	require.Error(t, process.Wait())
}

// checkHuts checks that a file is one whole save of saveForEver.
func checkHuts(t *testing.T, path string) {
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	srv := newServer(t)
	_, err = save.Load(srv, bytes.NewReader(file), nil)
	require.NoError(t, err)
	numbers := map[float32]int{}
	for e := range ecs.All(srv.World(), hut) {
		numbers[place.Get(e).X]++
	}
	require.Len(t, numbers, 1)
	require.Len(t, slices.Collect(ecs.All(srv.World(), hut)), huts)
}

func TestAProcessThatIsKilledWhileItSavesLeavesOneWholeSave(t *testing.T) {
	if path := os.Getenv(savingTo); path != "" {
		saveForEver(t, path)
	}
	path, random := filepath.Join(t.TempDir(), "world.save"), rand.New(rand.NewPCG(1, 2))
	for range *kills {
		process, _ := startSaver(t, path)
		<-time.After(time.Duration(random.IntN(20_000)) * time.Microsecond) // the moment is what is tested
		kill(t, process)
		checkHuts(t, path)
	}
	leftovers, err := filepath.Glob(path + ".tmp-*")
	require.NoError(t, err)
	t.Logf("%d of %d kills came while a file was being written", len(leftovers), *kills)
}

func TestTwoProcessesThatSaveToOnePathKeepItWhole(t *testing.T) {
	if path := os.Getenv(savingTo); path != "" {
		saveForEver(t, path)
	}
	needUnixFiles(t) // Windows refuses to replace a file while it is read
	path := filepath.Join(t.TempDir(), "world.save")
	first, firstLines := startSaver(t, path)
	defer kill(t, first)
	second, secondLines := startSaver(t, path)
	defer kill(t, second)
	for range 20 {
		awaitSave(t, firstLines)
		awaitSave(t, secondLines)
		checkHuts(t, path)
	}
}
