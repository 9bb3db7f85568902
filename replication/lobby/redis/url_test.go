package redis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABadURLIsNamedWithoutItsPassword(t *testing.T) {
	for address, want := range map[string]string{
		"redis://:hunter2@host:port":                           "invalid port",
		"redis://:hunter/2@host":                               "percent-encoded",
		"redis://:2/hunter@host":                               "percent-encoded",
		"user:hunter2@host":                                    "no scheme",
		"redis://:hunter2@host?addr=other":                     "addr",
		"redis://:hunter2@host/3?addr=other:1":                 "only database 0",
		"redis://:hunter2@host?master_name=":                   "master_name is empty",
		"redis://:hunter2@host?master_name=m&route_randomly=1": "needs the primary",
		"redis://host:port?master_name=m&password=hunter2":     "port",
		"redis://host?master_name=m&password=2&hunter":         "percent-encoded",
		"redis://host:port?master_name=m&password=2@x:hunter":  "percent-encoded",
		"redis://host?password=hunter2":                        "needs master_name",
	} {
		_, err := parseURL(address)
		require.Error(t, err, address) // or else Open would dial
		_, err = Open(address)
		require.ErrorContains(t, err, want, address)
		assert.NotContains(t, err.Error(), "hunter")
	}
}
