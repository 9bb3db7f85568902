package netutil_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/replication/internal/netutil"
	"github.com/oyako-net/oyako/replication/transport"
)

func FuzzTruncateReason(f *testing.F) {
	f.Add("kicked")
	f.Add("bad \xff byte")
	f.Add(strings.Repeat("親", transport.MaxReason))
	f.Fuzz(func(t *testing.T, reason string) {
		truncated := netutil.TruncateUTF8(reason, transport.MaxReason)
		assert.True(t, utf8.ValidString(truncated))
		assert.LessOrEqual(t, len(truncated), transport.MaxReason)
		if utf8.ValidString(reason) {
			assert.True(t, strings.HasPrefix(reason, truncated))
			assert.Greater(t, len(truncated), min(len(reason), transport.MaxReason)-utf8.UTFMax)
		}
	})
}
