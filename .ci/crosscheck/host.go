//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// runHost runs a guest with a command, and returns all that the two disagree on.
func runHost(ctx context.Context, command []string) error {
	folder, err := os.MkdirTemp("", "crosscheck")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	host, guest := sides(folder)
	g := newGame(*seed)
	if err := g.writeFiles(host); err != nil {
		return err
	}
	srv, err := g.serve(ctx)
	if err != nil {
		return err
	}

	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Args = append(process.Args, "-seed", fmt.Sprint(*seed), "-folder", folder, "-udp", srv.udpAddress, "-websocket", srv.websocketURL)
	process.Stdout, process.Stderr = os.Stdout, os.Stderr
	guestErr := process.Run()
	if guestErr != nil {
		guestErr = fmt.Errorf("the guest failed: %w", guestErr)
	}
	return errors.Join(guestErr, srv.stop(), g.readFiles(guest, host), compareFiles(host, guest))
}
