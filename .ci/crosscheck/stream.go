package main

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"github.com/oyako-net/oyako/codec"
)

// Mover changes steadily, so that an encoder learns predictors for it.
type Mover struct {
	Place   float64 `net:"min=0.2,step=0.01"`
	Speed   float64 `net:"min=-7.7,max=9.1,bits=12"`
	Heading float32 `net:"angle,bits=10"`
	Age     int
}

// writeStream returns the frames of a stream that is long enough for code tables to be learnt, one on a line.
func (g *game) writeStream() (text []byte, err error) {
	encoder, err := codec.NewEncoder[Mover]()
	if err != nil {
		return nil, err
	}
	decoder, err := codec.NewDecoder[Mover]()
	if err != nil {
		return nil, err
	}
	r := g.random()
	movers := make([]Mover, 64)
	for range 200 {
		for i := range movers {
			m := &movers[i]
			m.Speed += between(r, -0.1, 0.2)
			m.Place += m.Speed / 3
			m.Heading += float32(i) / 100
			m.Age++
		}
		frame := encoder.Encode(nil, movers)
		_, receipt, err := decoder.Decode(nil, frame)
		if err != nil {
			return nil, err
		}
		encoder.Ack(receipt)
		text = fmt.Appendf(text, "%x\n", frame)
	}
	return text, nil
}

func (g *game) readStream(frames []byte) (text []byte, err error) {
	decoder, err := codec.NewDecoder[Mover]()
	if err != nil {
		return nil, err
	}
	for line := range bytes.FieldsSeq(frames) {
		frame, err := hex.AppendDecode(nil, line)
		if err != nil {
			return nil, err
		}
		movers, _, err := decoder.Decode(nil, frame)
		if err != nil {
			return nil, err
		}
		text = fmt.Appendln(text, movers)
	}
	return text, nil
}
