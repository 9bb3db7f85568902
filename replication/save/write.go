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
	"sync"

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

// writingFile is held while a temporary file is in use. Its name is fixed, so that crashes leave at most one behind.
var writingFile sync.Mutex

// WriteFile replaces a file by the copy. Whenever the process or the machine dies, the file is either the old one or the new one, whole.
// It first writes to the same path with ".tmp" added. Only the file's owner may read it.
func (c *Copy) WriteFile(path string) error {
	writingFile.Lock()
	defer writingFile.Unlock()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; give WriteFile the path of a file", path)
	}
	temporary, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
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
	// This makes the rename last. Some systems cannot do it, and the old file is whole.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = errors.Join(folder.Sync(), folder.Close())
	}
	return nil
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
