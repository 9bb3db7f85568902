// Package proto is a crowd's rows as Protocol Buffers, with vtprotobuf's generated code and pooling.
package proto

// Generating needs protoc, which Debian packages as protobuf-compiler.
//go:generate sh -c "protoc --plugin=protoc-gen-go=$(go tool -n protoc-gen-go) --plugin=protoc-gen-go-vtproto=$(go tool -n protoc-gen-go-vtproto) --go_out=paths=source_relative:. --go-vtproto_out=paths=source_relative,features=marshal+unmarshal+size+pool,pool=github.com/oyako-net/oyako/bench/peers/internal/proto.Tick,pool=github.com/oyako-net/oyako/bench/peers/internal/proto.Row:. crowd.proto"
