package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// resultFile is one result that each side writes.
type resultFile struct {
	name  string
	write func(*game) ([]byte, error)
	// read, if set, describes the other side's file. The two descriptions must be the same.
	read func(*game, []byte) ([]byte, error)
	// mayDiffer says that the two files need only read alike.
	mayDiffer bool
}

var files = []resultFile{
	{name: "declaration", write: (*game).writeDeclaration},
	{name: "rows", write: (*game).writeRows},
	{name: "vectors", write: (*game).writeVectors},
	// An encoder chooses its code tables by logarithms, whose last bits depend on the machine. It sends the tables.
	{name: "stream", write: (*game).writeStream, read: (*game).readStream, mayDiffer: true},
	{name: "save", write: (*game).writeSave, read: (*game).readSave},
	{name: "recording", write: (*game).writeRecording, read: (*game).readRecording},
}

// readSuffix ends the name of a description of the other side's file.
const readSuffix = ".read"

func (g *game) writeFiles(folder string) error {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	for _, f := range files {
		data, err := f.write(g)
		if err != nil {
			return fmt.Errorf("writing the %s: %w", f.name, err)
		}
		if err := os.WriteFile(filepath.Join(folder, f.name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// readFiles reads the other side's files, and describes them in this side's folder.
func (g *game) readFiles(other, own string) error {
	for _, f := range files {
		if f.read == nil {
			continue
		}
		data, err := os.ReadFile(filepath.Join(other, f.name))
		if err != nil {
			return err
		}
		description, err := f.read(g, data)
		if err != nil {
			return fmt.Errorf("reading the other side's %s: %w", f.name, err)
		}
		if err := os.WriteFile(filepath.Join(own, f.name+readSuffix), description, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// compareFiles returns an error for each result on which the sides differ.
func compareFiles(host, guest string) error {
	var errs []error
	for _, f := range files {
		if !f.mayDiffer {
			errs = append(errs, compareFile(host, guest, f.name))
		}
		if f.read != nil {
			errs = append(errs, compareFile(host, guest, f.name+readSuffix))
		}
	}
	return errors.Join(errs...)
}

// compareFile returns an error with the first line that differs. An empty file is an error too, as it would show nothing.
func compareFile(host, guest, name string) error {
	ours, ourErr := os.ReadFile(filepath.Join(host, name))
	theirs, theirErr := os.ReadFile(filepath.Join(guest, name))
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	if len(ours) == 0 {
		return fmt.Errorf("%s is empty", name)
	}
	ourLines, theirLines := slices.Collect(bytes.Lines(ours)), slices.Collect(bytes.Lines(theirs))
	for i := range min(len(ourLines), len(theirLines)) {
		if !bytes.Equal(ourLines[i], theirLines[i]) {
			return fmt.Errorf("%s differs in line %d:\n\thost:  %.600q\n\tguest: %.600q", name, i+1, ourLines[i], theirLines[i])
		}
	}
	if len(ourLines) != len(theirLines) {
		return fmt.Errorf("%s has %d lines on the host and %d on the guest", name, len(ourLines), len(theirLines))
	}
	return nil
}
