package webconn

import (
	"context"
	"errors"
	"syscall/js"
)

var uint8Array = js.Global().Get("Uint8Array")

// Await waits for a promise to settle. The promise must settle some time, even
// after ctx has ended, for its callback to be freed.
func Await(ctx context.Context, promise js.Value) (js.Value, error) {
	settled := make(chan js.Value, 1)
	var callback js.Func
	callback = js.FuncOf(func(_ js.Value, args []js.Value) any {
		callback.Release()
		settled <- args[0].Index(0)
		return nil
	})
	js.Global().Get("Promise").Call("allSettled", []any{promise}).Call("then", callback)

	select {
	case outcome := <-settled:
		if outcome.Get("status").String() == "rejected" {
			return js.Undefined(), errorFromJS(outcome.Get("reason"))
		}
		return outcome.Get("value"), nil
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	}
}

// On handles a target's events of one type, until ctx ends.
func On(ctx context.Context, target js.Value, event string, handle func(js.Value)) {
	callback := js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
	target.Call("addEventListener", event, callback)
	context.AfterFunc(ctx, func() {
		target.Call("removeEventListener", event, callback)
		callback.Release()
	})
}

// NewObject calls a global constructor, and returns what it throws as an error.
func NewObject(class string, args ...any) (object js.Value, err error) {
	constructor := js.Global().Get(class)
	if constructor.IsUndefined() {
		return js.Undefined(), errors.New("this page has no " + class + ": the browser lacks it, or needs the page on https or localhost")
	}
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = errorFromJS(thrown.Value)
		default:
			panic(thrown)
		}
	}()
	return constructor.New(args...), nil
}

// ResolveURL makes a URL absolute, as a link on the page would.
func ResolveURL(url string) (string, error) {
	resolved, err := NewObject("URL", url, js.Global().Get("location"))
	if err != nil {
		return "", err
	}
	return resolved.Get("href").String(), nil
}

// BytesToJS copies bytes to a new Uint8Array.
func BytesToJS(bytes []byte) js.Value {
	array := uint8Array.New(len(bytes))
	js.CopyBytesToJS(array, bytes)
	return array
}

// BytesFromJS copies a Uint8Array or an ArrayBuffer to the start of buffer, and reports whether it fits.
func BytesFromJS(buffer []byte, source js.Value) ([]byte, bool) {
	if source.Get("byteLength").Int() > len(buffer) {
		return nil, false
	}
	if !source.InstanceOf(uint8Array) {
		source = uint8Array.New(source)
	}
	return buffer[:js.CopyBytesToGo(buffer, source)], true
}

func errorFromJS(thrown js.Value) error {
	return errors.New(js.Global().Call("String", thrown).String())
}
