package lobby

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrDirectoryDenied is wrapped by the error of [Directory.Publish] when the store refuses the node's login, or something
// that the node needs to do. Unlike an outage, that lasts until somebody mends it, so the node stops being [Lobby.Ready].
// The error's text should name the mend. It must hold no secret, since the service shows it at /readyz.
var ErrDirectoryDenied = errors.New("the directory denies this node access")

// Directory is how the nodes of a lobby learn of each other's rooms, and pass requests to each other. It holds
// nothing that the nodes do not publish again within a second. Its methods are called from many goroutines.
//
// Package redis has one. It carries opaque bytes, so the interface will gain no methods.
type Directory interface {
	// Attach passes each question for a node to answer, which is safe from any goroutine, until
	// detach is called. That also withdraws the node's report. The node's name is printable ASCII without spaces.
	Attach(node string, answer func(question []byte) []byte) (detach func())
	// Ask returns a node's answer to a question. It must deliver the question at most once, and give up when ctx is done.
	Ask(ctx context.Context, node string, question []byte) ([]byte, error)
	// Publish replaces a node's report. The report must expire after life, in case the node dies.
	// The node calls it every second and takes the result for the directory's health, so it should also fail while questions cannot pass.
	Publish(ctx context.Context, node string, report []byte, life time.Duration) error
	// Reports returns the reports that have not expired, by node.
	Reports(ctx context.Context) (map[string][]byte, error)
}

func newMemoryDirectory() Directory { return &memoryDirectory{} }

// memoryDirectory is the default Directory. Its reports never expire, since its nodes are all in this process.
type memoryDirectory struct {
	answers sync.Map // node to func([]byte) []byte
	reports sync.Map // node to []byte
}

func (m *memoryDirectory) Attach(node string, answer func([]byte) []byte) (detach func()) {
	m.answers.Store(node, answer)
	return func() {
		m.answers.Delete(node)
		m.reports.Delete(node)
	}
}

func (m *memoryDirectory) Ask(_ context.Context, node string, question []byte) ([]byte, error) {
	if answer, ok := m.answers.Load(node); ok {
		return answer.(func([]byte) []byte)(question), nil
	}
	return nil, ErrUnreachable
}

func (m *memoryDirectory) Publish(_ context.Context, node string, report []byte, _ time.Duration) error {
	m.reports.Store(node, report)
	return nil
}

func (m *memoryDirectory) Reports(context.Context) (map[string][]byte, error) {
	all := map[string][]byte{}
	for node, report := range m.reports.Range {
		all[node.(string)] = report.([]byte)
	}
	return all, nil
}
