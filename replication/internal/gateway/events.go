package gateway

import (
	"bytes"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
)

const (
	newestVersion = 2 // of the protocol
	// targetFrameBytes is the size, in bytes, beyond which the next event starts another frame.
	targetFrameBytes = 256 << 10
	congestedBytes   = 64 << 10 // if more wait for a client, its unreliable messages are dropped
	maxWaitingBytes  = 4 << 20  // if more wait for a client, its session ends
)

// fieldValues are encoded fields, by component and field name.
type fieldValues = map[string]map[string]msgpack.RawMessage

// The events that a client is sent. docs/internals/open-protocol.md gives their meaning, and says which keys version 1 lacks.

type welcomeEvent struct {
	Type    string  `msgpack:"type"`
	Peer    uint32  `msgpack:"peer"`
	Secret  string  `msgpack:"secret,omitempty"`
	Timeout float64 `msgpack:"timeout,omitempty"` // in seconds
}

type resumedEvent struct {
	Type     string `msgpack:"type"`
	Received int64  `msgpack:"received"`
}

type levelEvent struct {
	Type string `msgpack:"type"`
	Name string `msgpack:"name"`
}

// entityEvent is a spawn or a new owner.
type entityEvent struct {
	Type  string      `msgpack:"type"`
	ID    uint32      `msgpack:"id"`
	Kind  string      `msgpack:"kind"`
	Owner uint32      `msgpack:"owner"`
	Set   fieldValues `msgpack:"set"`
	Frame int64       `msgpack:"frame,omitempty"` // the number of the client's frame that asked for the spawn
}

// changeEvent is a change or a despawn.
type changeEvent struct {
	Type       string      `msgpack:"type"`
	ID         uint32      `msgpack:"id"`
	Set        fieldValues `msgpack:"set,omitempty"`
	Remove     []string    `msgpack:"remove,omitempty"`
	Teleported bool        `msgpack:"teleported,omitempty"`
}

type messageEvent struct {
	Type   string             `msgpack:"type"`
	Name   string             `msgpack:"name"`
	Entity uint32             `msgpack:"entity,omitempty"`
	Value  msgpack.RawMessage `msgpack:"value"`
}

type tickEvent struct {
	Type     string   `msgpack:"type"`
	Tick     int64    `msgpack:"tick"`
	Received int64    `msgpack:"received,omitempty"`
	Input    int64    `msgpack:"input,omitempty"`
	Early    *float32 `msgpack:"early,omitempty"`
}

type paceEvent struct {
	Type    string       `msgpack:"type"`
	Changes []paceChange `msgpack:"changes"`
}

// paceChange has the fields of plan.PaceChange.
type paceChange struct {
	Tick   int64   `msgpack:"tick"`
	Speed  float64 `msgpack:"speed"`
	Time   float64 `msgpack:"time"`
	Number int64   `msgpack:"number"`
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

// outbox is the events that wait for a client, in frames. A frame is an array of events.
type outbox struct {
	frames  [][]byte
	bytes   int          // in all
	current bytes.Buffer // the events of the unfinished frame
	count   int          // of the events in current
	encoder *msgpack.Encoder
}

func (o *outbox) add(event any) {
	if o.encoder == nil {
		o.encoder = msgpack.NewEncoder(&o.current)
		o.encoder.UseCompactInts(true)
	}
	before := o.current.Len()
	if err := o.encoder.Encode(event); err != nil {
		panic(fmt.Sprintf("plain: a %T cannot be encoded: %v", event, err)) // all of a game's values are encoded already
	}
	o.bytes += o.current.Len() - before
	o.count++
	if o.current.Len() >= targetFrameBytes {
		o.endFrame()
	}
}

func (o *outbox) endFrame() {
	if o.count == 0 {
		return
	}
	frame := bytes.NewBuffer(make([]byte, 0, 5+o.current.Len()))
	_ = msgpack.NewEncoder(frame).EncodeArrayLen(o.count) // writing to a buffer cannot fail
	_, _ = o.current.WriteTo(frame)
	o.frames = append(o.frames, frame.Bytes())
	o.count = 0
}

// take empties the outbox, and returns its frames.
func (o *outbox) take() [][]byte {
	o.endFrame()
	frames := o.frames
	o.frames, o.bytes = nil, 0
	return frames
}
