//go:build !js

package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"runtime"

	"github.com/oyako-net/oyako/demo/internal/bundle"
)

// packCommand builds a program that holds the browser's client.
func packCommand(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	file := flags.String("o", "oyako-demo", "`file` to write")
	goos := flags.String("os", runtime.GOOS, "GOOS to build for")
	goarch := flags.String("arch", runtime.GOARCH, "GOARCH to build for")
	return func(ctx context.Context, out, progress io.Writer) error {
		if err := bundle.Pack(ctx, *file, *goos, *goarch, progress); err != nil {
			return err
		}
		fmt.Fprintf(out, "Wrote %s, which runs without Go or the source.\n", *file)
		return nil
	}
}
