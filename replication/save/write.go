package save

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// WriteTo encodes the copy, and writes it as a whole file.
func (c *Copy) WriteTo(w io.Writer) (int64, error) {
	content, err := c.encode()
	if err != nil {
		return 0, err
	}
	return bytes.NewReader(encodeFile(content)).WriteTo(w)
}

// writingFile makes a process write one file at a time, so that a slow write cannot finish after a later one and replace it.
var writingFile sync.Mutex

// WriteFile replaces a file by the copy. Whenever the process or the machine dies, the file is either the old one or the new one, whole.
// (On Windows, Go does not promise that the rename behind this is atomic.)
//
// It follows symbolic links, and first writes a temporary file whose name is the file's, ".tmp-" and a number.
// If several processes write one path, the last to finish wins. Only the file's owner may read it.
func (c *Copy) WriteFile(path string) error {
	writingFile.Lock()
	defer writingFile.Unlock()
	path = followLinks(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; give WriteFile the path of a file", path)
	}
	folder, prefix := filepath.Dir(path), filepath.Base(path)+".tmp-"
	removeLeftovers(folder, prefix)
	temporary, err := os.CreateTemp(folder, prefix+"*")
	if err != nil {
		return err
	}
	_, err = c.WriteTo(temporary)
	err = errors.Join(err, temporary.Sync(), temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	// Syncing the folder makes the rename durable. Where a system cannot do that, a crash may bring back the old file.
	if opened, err := os.Open(folder); err == nil {
		_ = errors.Join(opened.Sync(), opened.Close())
	}
	return nil
}

// followLinks returns the file that a path leads to. Unlike [filepath.EvalSymlinks], it also finds one that does not exist yet.
func followLinks(path string) string {
	const maxLinks = 40 // ends a loop of links
	for range maxLinks {
		if existing, err := filepath.EvalSymlinks(path); err == nil {
			return existing
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it exists, since the link is in it
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return path
}

// leftoverAge is how long a temporary file must lie unchanged before it counts as that of a process that has died.
// If that process is only stalled, its WriteFile fails, and the save stays whole.
const leftoverAge = time.Minute

// removeLeftovers removes the temporary files that crashes have left in a folder. A save goes on if it cannot.
func removeLeftovers(folder, prefix string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		number, hasPrefix := strings.CutPrefix(entry.Name(), prefix)
		if !hasPrefix || number == "" || strings.Trim(number, "0123456789") != "" {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > leftoverAge {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// encode returns a file's content.
func (c *Copy) encode() ([]byte, error) {
	h := c.header
	for _, p := range c.players {
		_, inGame := slices.BinarySearch(c.inGame, p.ID)
		h.Players = append(h.Players, savedPlayer{p.ID, []byte(p.Key), inGame})
	}
	described, err := json.Marshal(&h)
	if err != nil {
		return nil, err
	}
	if len(h.Groups) > maxGroups {
		return nil, fmt.Errorf("the entities have %d different sets of components, and %d is the most", len(h.Groups), maxGroups)
	}
	if len(described) > maxHeader {
		return nil, fmt.Errorf("the list of players and types takes %d bytes, and %d is the most", len(described), maxHeader)
	}
	var e encoder
	e.writeBytes(described)
	for _, g := range c.groups {
		for _, r := range g.rows {
			for _, n := range [...]uint64{uint64(r.entity), uint64(r.id), uint64(r.owner), uint64(r.spawnKey), uint64(r.dormancy)} {
				e.writeUint(n)
			}
		}
	}
	for _, g := range c.groups {
		for _, column := range g.columns {
			e.data = append(e.data, column.encoded...)
			for i := 0; column.values.IsValid() && i < column.values.Len(); i++ {
				e.write(column.goType, schema.ValueAt(column.values.Index(i)), 0)
			}
		}
	}
	return e.data, e.err
}
