package transport_test

import (
	"fmt"

	"github.com/oyako-net/oyako/replication/transport"
)

func ExamplePipe() {
	client, server := transport.Pipe()
	_ = client.Send([]byte("hello"))
	_ = client.Close("bedtime")

	datagram, _ := server.Receive()
	fmt.Printf("%s\n", datagram)
	_, err := server.Receive()
	fmt.Println(err)
	// Output:
	// hello
	// closed by the other side: bedtime
}
