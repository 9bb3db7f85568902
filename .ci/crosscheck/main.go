// Command crosscheck checks that two builds of Oyako for different machines agree. This one is the host. Its arguments
// are the command that starts the other build of the same program, the guest:
//
//	GOARCH=arm64 go build -o /tmp/guest ./.ci/crosscheck
//	go run ./.ci/crosscheck qemu-aarch64 /tmp/guest
//
// Both generate one game from a seed, and write its declaration, its rows, a stream, a save and a recording into files.
// Each reads what the other has written, and the guest plays on the host's server over loopback. The host compares the results.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// timeout bounds a whole run, on either side.
const timeout = 3 * time.Minute

var (
	seed   = flag.Uint64("seed", 1, "the seed of the tags and values")
	folder = flag.String("folder", "", "for a guest: where both sides keep their files")
	udpAt  = flag.String("udp", "", "for a guest: the host's UDP address")
	webAt  = flag.String("websocket", "", "for a guest: the host's WebSocket URL")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintf(os.Stderr, "crosscheck, seed %d:\n%v\n", *seed, err)
		os.Exit(1)
	}
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	switch {
	case *folder != "":
		return runGuest(ctx)
	case flag.NArg() == 0:
		return errors.New("give the command that starts the guest, as in: crosscheck qemu-aarch64 /tmp/guest")
	}
	return runHost(ctx, flag.Args())
}

// sides returns the folders of the host's files and of the guest's.
func sides(folder string) (host, guest string) {
	return filepath.Join(folder, "host"), filepath.Join(folder, "guest")
}

func runGuest(ctx context.Context) error {
	host, guest := sides(*folder)
	g := newGame(*seed)
	if err := g.writeFiles(guest); err != nil {
		return err
	}
	return errors.Join(g.readFiles(host, guest), g.play(ctx, *udpAt, *webAt))
}
