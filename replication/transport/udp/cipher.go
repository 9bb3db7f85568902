package udp

import (
	"crypto/cipher"
	"encoding/binary"
	"errors"

	"github.com/flynn/noise"
	"golang.org/x/crypto/chacha20poly1305"
)

// A cipherState encrypts (seals) and decrypts (opens) one connection's datagrams as Noise
// transport messages, with the sequence number as the nonce. It calls the cipher itself
// because the noise package's wrapper allocates for every message.
type cipherState struct {
	connParams
	sealer, opener cipher.AEAD
	nextSequence   uint64 // sequence number of the next datagram sealed; never reused
	window         replayWindow
	nonceBuffer    [chacha20poly1305.NonceSize]byte
}

func newCipherState(params connParams, sealKey, openKey [keySize]byte) (*cipherState, error) {
	sealer, sealErr := chacha20poly1305.New(sealKey[:])
	opener, openErr := chacha20poly1305.New(openKey[:])
	return &cipherState{connParams: params, sealer: sealer, opener: opener}, errors.Join(sealErr, openErr)
}

func (s *cipherState) nonce(sequence uint64) []byte {
	binary.LittleEndian.PutUint64(s.nonceBuffer[4:], sequence)
	return s.nonceBuffer[:]
}

// exhausted reports that every nonce has been used, so seal must not be called.
func (s *cipherState) exhausted() bool { return s.nextSequence > noise.MaxNonce }

// seal builds an encrypted datagram in buffer, from its start.
func (s *cipherState) seal(buffer []byte, k datagramKind, body []byte) []byte {
	head := header{k, s.id, uint32(s.nextSequence)}.append(buffer[:0])
	nonce := s.nonce(s.nextSequence)
	s.nextSequence++
	return s.sealer.Seal(head, nonce, body, head)
}

// open decrypts a datagram in place, if it is authentic and has not been seen.
// It also reports whether the datagram was sealed after all others seen so far.
func (s *cipherState) open(h header, datagram []byte) (body []byte, newest, ok bool) {
	sequence := s.window.expand(h.sequence)
	if len(datagram) > s.mtu || !s.window.isNew(sequence) {
		return nil, false, false
	}
	head, sealed := datagram[:headerSize], datagram[headerSize:]
	body, err := s.opener.Open(sealed[:0], s.nonce(sequence), sealed, head)
	if err != nil {
		return nil, false, false
	}
	s.window.mark(sequence)
	return body, sequence == s.window.newest, true
}
