//go:build !js

package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	_ "embed" // for packed
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// packed is empty, except in a program that [Pack] has built.
//
//go:embed packed.zip
var packed []byte

// Load returns the client's files. It builds them unless they are in the program or in the user's cache.
func Load(ctx context.Context, progress io.Writer) (fs.FS, error) {
	if len(packed) > 0 {
		return unzip(packed)
	}
	src, err := findSource(ctx)
	if err != nil {
		return nil, err
	}
	archive, err := src.archive(ctx, progress)
	if err != nil {
		return nil, err
	}
	return unzip(archive)
}

func unzip(archive []byte) (fs.FS, error) {
	return zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
}

// Pack builds the demo with its client inside.
func Pack(ctx context.Context, file, goos, goarch string, progress io.Writer) error {
	src, err := findSource(ctx)
	if err != nil {
		return err
	}
	archive, err := src.archive(ctx, progress)
	if err != nil {
		return err
	}
	file, err = filepath.Abs(file)
	if err != nil {
		return err
	}
	tempDir, err := os.MkdirTemp("", "oyako")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir) //nolint:errcheck // it is in the temporary folder

	// An overlay replaces the empty archive for one build, and leaves the source as it is.
	full, overlay := filepath.Join(tempDir, "packed.zip"), filepath.Join(tempDir, "overlay.json")
	overlayJSON, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(src.dir, "demo/internal/bundle/packed.zip"): full}})
	if err := errors.Join(err, os.WriteFile(full, archive, 0o600), os.WriteFile(overlay, overlayJSON, 0o600)); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Building the server for %s/%s.\n", goos, goarch)
	return src.build(ctx, progress, goos, goarch, "./demo", "-overlay", overlay, "-o", file)
}
