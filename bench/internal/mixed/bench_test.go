package mixed_test

import (
	"testing"

	"github.com/oyako-net/oyako/bench/internal/mixed"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/bench/internal/timing/timingtest"
)

// Each benchmark reports one side alone. Package timingtest says how to see that side in a profile.

func BenchmarkServer(b *testing.B) { timingtest.Side(mixed.Oyako(1), timing.Server)(b) }

func BenchmarkClient(b *testing.B) { timingtest.Side(mixed.Oyako(1), timing.Client)(b) }

func BenchmarkFrame(b *testing.B) { timingtest.Side(mixed.Oyako(1), timing.Frame)(b) }
