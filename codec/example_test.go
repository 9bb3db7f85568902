package codec_test

import (
	"fmt"
	"log"

	"github.com/oyako-net/oyako/codec"
)

func Example() {
	type Ship struct {
		X, Y   float32 `net:"min=-512,max=512,step=1/4"`
		Health int     `net:"min=0,max=100"`
	}
	encoder, err := codec.NewEncoder[Ship]()
	if err != nil {
		log.Fatal(err)
	}
	decoder, err := codec.NewDecoder[Ship]()
	if err != nil {
		log.Fatal(err)
	}

	ships := []Ship{{X: 10.3, Y: -4, Health: 120}}
	var seen []Ship
	for range 2 {
		frame := encoder.Encode(nil, ships)

		var receipt codec.Receipt
		seen, receipt, err = decoder.Decode(seen, frame)
		if err == nil {
			encoder.Ack(receipt) // in a real program, after it has travelled back
		}
		fmt.Println(len(frame), "bytes:", seen)
		ships[0].X++
	}
	fmt.Printf("%+v\n", encoder.Faults())
	// Output:
	// 11 bytes: [{10.25 -4 100}]
	// 5 bytes: [{11.25 -4 100}]
	// [{Field:Ship.Health Clamped:2 NotFinite:0 Refused:0}]
}
