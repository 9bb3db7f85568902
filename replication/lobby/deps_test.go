package lobby_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHeavyDependenciesStayInTheirOwnPackages(t *testing.T) {
	for pkg, banned := range map[string]string{".": "redis|prometheus|protobuf|quic", "./service": "redis|prometheus|quic"} {
		linked, err := exec.Command("go", "list", "-deps", pkg).Output()
		require.NoError(t, err)
		assert.Contains(t, string(linked), "golang-jwt")
		assert.NotRegexp(t, banned, string(linked), pkg)
	}
}
