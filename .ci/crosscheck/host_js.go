package main

import (
	"context"
	"errors"
)

func runHost(context.Context, []string) error {
	return errors.New("a wasm build can only be the guest")
}
