package gateway

import (
	"bytes"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
)

const (
	version = 1
	// fullFrame is the size, in bytes, beyond which the next event starts another frame.
	fullFrame = 256 << 10
	// Beyond so many bytes that wait for a client, its unreliable messages are dropped, or the client itself.
	congested, maxWaiting = 64 << 10, 4 << 20
)

// values are encoded fields, by component and field name.
type values = map[string]map[string]msgpack.RawMessage

type welcomeEvent struct {
	Type string `msgpack:"type"`
	Peer uint32 `msgpack:"peer"`
}

type levelEvent struct {
	Type string `msgpack:"type"`
	Name string `msgpack:"name"`
}

// wholeEvent is a spawn or a new owner.
type wholeEvent struct {
	Type  string `msgpack:"type"`
	ID    uint32 `msgpack:"id"`
	Kind  string `msgpack:"kind"`
	Owner uint32 `msgpack:"owner"`
	Set   values `msgpack:"set"`
	// Frame is the client's that asked for the entity.
	Frame int64 `msgpack:"frame,omitempty"`
}

// changeEvent is a change or a despawn.
type changeEvent struct {
	Type   string   `msgpack:"type"`
	ID     uint32   `msgpack:"id"`
	Set    values   `msgpack:"set,omitempty"`
	Remove []string `msgpack:"remove,omitempty"`
}

type messageEvent struct {
	Type   string             `msgpack:"type"`
	Name   string             `msgpack:"name"`
	Entity uint32             `msgpack:"entity,omitempty"`
	Value  msgpack.RawMessage `msgpack:"value"`
}

type tickEvent struct {
	Type string `msgpack:"type"`
	Tick int64  `msgpack:"tick"`
}

type errorEvent struct {
	Type  string `msgpack:"type"`
	Frame int64  `msgpack:"frame"`
	Field string `msgpack:"field,omitempty"`
	Text  string `msgpack:"text"`
}

type byeEvent struct {
	Type   string `msgpack:"type"`
	Reason string `msgpack:"reason"`
}

// outbox is the events that wait for a client, in frames: each an array of them.
type outbox struct {
	frames  [][]byte
	bytes   int // in all
	open    bytes.Buffer
	count   int // of the events in open
	encoder *msgpack.Encoder
}

func (o *outbox) add(event any) {
	if o.encoder == nil {
		o.encoder = msgpack.NewEncoder(&o.open)
		o.encoder.UseCompactInts(true)
	}
	before := o.open.Len()
	if err := o.encoder.Encode(event); err != nil {
		panic(fmt.Sprintf("plain: a %T cannot be encoded: %v", event, err)) // all of a game's values are encoded already
	}
	o.bytes += o.open.Len() - before
	if o.count++; o.open.Len() >= fullFrame {
		o.seal()
	}
}

func (o *outbox) seal() {
	if o.count == 0 {
		return
	}
	frame := bytes.NewBuffer(make([]byte, 0, 5+o.open.Len()))
	_ = msgpack.NewEncoder(frame).EncodeArrayLen(o.count) // a buffer takes all
	_, _ = o.open.WriteTo(frame)
	o.frames, o.count = append(o.frames, frame.Bytes()), 0
}

func (o *outbox) take() [][]byte {
	o.seal()
	frames := o.frames
	o.frames, o.bytes = nil, 0
	return frames
}
