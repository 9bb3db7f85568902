//go:build !js

package handover

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/netip"
)

// claim is what a player tells a host about itself. Its token is the claim, signed.
//
// A player's Identity.Key is a public key, whose private half never leaves its process. So the keys in a save prove nothing.
// A password would not do: each host would learn it, and could pose as the player at the next one.
type claim struct {
	Key  ed25519.PublicKey
	Name string
	// For is the ServerKey of the one host at which the token counts. A newcomer leaves it empty,
	// and such a token counts only for a key that the game has never seen.
	For []byte
	// At is where the player would host.
	At Endpoint
}

var (
	errBadToken  = errors.New("the token proves no key; join with demo host -join")
	errUsedToken = errors.New("the token is not for this host")
)

// sign returns the token of a claim: the signature and then the claim's JSON, in Base64.
func (c claim) sign(private ed25519.PrivateKey) string {
	text, _ := json.Marshal(c) // strings and bytes always encode
	return base64.StdEncoding.EncodeToString(append(ed25519.Sign(private, text), text...))
}

// verify returns a token's claim, if that proves its key to the host with a ServerKey. Known holds the keys that have joined before.
func verify(token string, serverKey []byte, known map[string]bool) (claim, error) {
	data, err := base64.StdEncoding.DecodeString(token)
	if err != nil || len(data) < ed25519.SignatureSize {
		return claim{}, errBadToken
	}
	signature, text := data[:ed25519.SignatureSize], data[ed25519.SignatureSize:]
	var c claim
	if json.Unmarshal(text, &c) != nil || len(c.Key) != ed25519.PublicKeySize || !ed25519.Verify(c.Key, text, signature) {
		return claim{}, errBadToken
	}
	isNewcomer := len(c.For) == 0 && !known[string(c.Key)]
	if !isNewcomer && !bytes.Equal(c.For, serverKey) {
		return claim{}, errUsedToken
	}
	return c, nil
}

// successorAddress returns where the others would dial a player, or "" if it cannot host. The address must be on the
// machine from which the player has connected, so that it cannot send everyone to a stranger.
func successorAddress(offered, remote string) string {
	at, err := netip.ParseAddrPort(offered)
	if err != nil || at.Port() == 0 {
		return ""
	}
	from, err := netip.ParseAddrPort(remote)
	if err != nil || !at.Addr().IsUnspecified() && at.Addr().Unmap() != from.Addr().Unmap() {
		return ""
	}
	return netip.AddrPortFrom(from.Addr().Unmap(), at.Port()).String()
}
