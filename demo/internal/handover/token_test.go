//go:build !js

package handover

import (
	"crypto/ed25519"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyItsHolderProvesAKey(t *testing.T) {
	newKey := func(seed byte) (ed25519.PublicKey, ed25519.PrivateKey) {
		private := ed25519.NewKeyFromSeed(append(make([]byte, ed25519.SeedSize-1), seed))
		return private.Public().(ed25519.PublicKey), private
	}
	ann, annSigns := newKey(1)
	bob, bobSigns := newKey(2)
	here, earlier, known := []byte("this host"), []byte("an earlier host"), map[string]bool{string(ann): true}
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"a return":                  {claim{Key: ann, For: here}.sign(annSigns), nil},
		"a newcomer":                {claim{Key: bob}.sign(bobSigns), nil},
		"a name":                    {"Ann", errBadToken},
		"nothing":                   {"", errBadToken},
		"a short key":               {claim{Key: ann[:5], For: here}.sign(annSigns), errBadToken},
		"a key read from a save":    {claim{Key: ann, For: here}.sign(bobSigns), errBadToken},
		"an earlier host's token":   {claim{Key: ann, For: earlier}.sign(annSigns), errUsedToken},
		"the token of a first join": {claim{Key: ann}.sign(annSigns), errUsedToken},
	} {
		_, err := verify(c.token, here, known)
		assert.Equal(t, c.want, err, name)
	}
}

func TestASuccessorIsDialedOnlyOnItsOwnMachine(t *testing.T) {
	for offered, want := range map[string]string{
		"127.0.0.2:7778": "127.0.0.2:7778",
		"[::]:7778":      "127.0.0.2:7778",
		"127.0.0.3:7778": "",
		"127.0.0.2:0":    "",
		"localhost:7778": "",
		"":               "",
	} {
		assert.Equal(t, want, successorAddress(offered, "127.0.0.2:50000"), offered)
	}
}
