package udp

import (
	"bytes"
	"crypto/ecdh"
	"encoding/binary"
	"errors"

	"github.com/flynn/noise"
)

// The handshake is Noise_NX_25519_ChaChaPoly_SHA256, with a hello's preamble as
// its prologue:
//
//	-> e              the offer, with the client's MTU
//	<- e, ee, s, es   the answer, with the connection's parameters
//
// Both sides bring a new ephemeral key, so no two connections share a session key.
func noiseConfig() noise.Config {
	return noise.Config{
		CipherSuite: noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256),
		Pattern:     noise.HandshakeNX,
		Prologue:    preamble(version),
	}
}

// An initiator is the client's half of a handshake. It keeps no Noise state, which a forged
// answer would corrupt, and rebuilds that state for each answer.
type initiator struct {
	ephemeral [keySize]byte // the private key, random
	mtu       int
}

// start builds the Noise state and the offer. Every call gives the same result.
func (i *initiator) start() (*noise.HandshakeState, offer, error) {
	config := noiseConfig()
	config.Initiator, config.Random = true, bytes.NewReader(i.ephemeral[:])
	state, err := noise.NewHandshakeState(config)
	if err != nil {
		return nil, offer{}, err
	}
	message, _, _, err := state.WriteMessage(nil, binary.BigEndian.AppendUint16(nil, uint16(i.mtu)))
	if err != nil {
		return nil, offer{}, err
	}
	return state, offer(message), nil
}

// finish checks the server's answer, and returns the connection's cipher and the server's proven public key.
func (i *initiator) finish(answer []byte) (s *cipherState, serverKey []byte, err error) {
	state, _, err := i.start()
	if err != nil {
		return nil, nil, err
	}
	payload, up, down, err := state.ReadMessage(nil, answer)
	if err != nil {
		return nil, nil, err
	}
	params, ok := parseConnParams(payload)
	if !ok || params.mtu > i.mtu {
		return nil, nil, errors.New("the server's terms do not fit the offer")
	}
	s, err = newCipherState(params, up.UnsafeKey(), down.UnsafeKey())
	return s, state.PeerStatic(), err
}

// respond is the server's half of a handshake.
func respond(key *ecdh.PrivateKey, o offer, params connParams) (s *cipherState, answer []byte, err error) {
	config := noiseConfig()
	config.StaticKeypair = noise.DHKey{Private: key.Bytes(), Public: key.PublicKey().Bytes()}
	state, err := noise.NewHandshakeState(config)
	if err != nil {
		return nil, nil, err
	}
	if _, _, _, err := state.ReadMessage(nil, o[:]); err != nil {
		return nil, nil, err
	}
	answer, up, down, err := state.WriteMessage(nil, params.bytes())
	if err != nil {
		return nil, nil, err
	}
	s, err = newCipherState(params, down.UnsafeKey(), up.UnsafeKey())
	return s, answer, err
}
