//go:build !js

package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// cacheLifetime is how long a client stays in the cache once another has been built.
const cacheLifetime = time.Hour

var userCacheDir = os.UserCacheDir

// archive returns the zipped client, from the cache if that has one built from the same source and Go version.
func (s source) archive(ctx context.Context, progress io.Writer) ([]byte, error) {
	goEnv, err := s.goOutput(ctx, "js", "wasm", "env", "GOROOT", "GOVERSION")
	if err != nil {
		return nil, err
	}
	key, err := s.fingerprint(ctx, goEnv[1])
	if err != nil {
		return nil, err
	}
	cache, cacheErr := userCacheDir()
	file := filepath.Join(cache, "oyako", key+".zip")
	if archive, err := os.ReadFile(file); cacheErr == nil && err == nil && intact(archive) {
		return archive, nil
	}

	fmt.Fprintln(progress, "Building the browser's client. This takes up to a minute, once.")
	archive, err := s.compile(ctx, progress, goEnv[0])
	if err != nil {
		return nil, err
	}
	if cacheErr == nil {
		cacheErr = store(file, archive)
	}
	if cacheErr != nil {
		fmt.Fprintln(progress, "It could not be cached:", cacheErr)
	}
	return archive, nil
}

// fingerprint hashes the files of this module that go into the client. Its go.mod stands for all other modules.
func (s source) fingerprint(ctx context.Context, goVersion string) (string, error) {
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	files, err := s.goOutput(ctx, "js", "wasm", "list", "-deps", "-f", ownFiles, clientPackage)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, file := range append(files, filepath.Join(s.dir, "go.mod")) {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%s %d %s", goVersion, len(text), text)
	}
	return fmt.Sprintf("client-%.8x", hash.Sum(nil)), nil
}

func (s source) compile(ctx context.Context, progress io.Writer, goRoot string) ([]byte, error) {
	tempDir, err := os.MkdirTemp("", "oyako")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tempDir) //nolint:errcheck // it is in the temporary folder
	if err := s.build(ctx, progress, "js", "wasm", clientPackage, "-o", filepath.Join(tempDir, "client.wasm")); err != nil {
		return nil, err
	}
	wasmExec, err := os.ReadFile(filepath.Join(goRoot, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return nil, fmt.Errorf("this installation of Go lacks its support for browsers: %w", err)
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	err = errors.Join(os.WriteFile(filepath.Join(tempDir, "wasm_exec.js"), wasmExec, 0o600), w.AddFS(os.DirFS(tempDir)), w.Close())
	return archive.Bytes(), err
}

// intact reports whether every file in the archive passes its checksum. So an interrupted write costs only another build.
func intact(archive []byte) bool {
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return false
	}
	for _, f := range r.File {
		content, err := f.Open()
		if err != nil {
			return false
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return false
		}
	}
	return len(r.File) > 0
}

// store writes an archive to the cache, and removes those older than cacheLifetime.
func store(file string, archive []byte) error {
	dir := filepath.Dir(file)
	older, _ := filepath.Glob(filepath.Join(dir, "client-*.zip"))
	for _, old := range older {
		if info, err := os.Stat(old); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = os.Remove(old) // the next build tries again
		}
	}
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(file, archive, 0o644))
}
