package link

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/replication/transport"
)

func FuzzFit(f *testing.F) {
	f.Add("kicked")
	f.Add("bad \xff byte")
	f.Add(strings.Repeat("親", transport.MaxReason))
	f.Fuzz(func(t *testing.T, reason string) {
		fitted := fit(reason)
		assert.True(t, utf8.ValidString(fitted))
		assert.LessOrEqual(t, len(fitted), transport.MaxReason)
		if utf8.ValidString(reason) {
			assert.True(t, strings.HasPrefix(reason, fitted))
			assert.Greater(t, len(fitted), min(len(reason), transport.MaxReason)-utf8.UTFMax)
		}
	})
}
