package lobby

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Ticket admits one client to one room, once.
type Ticket struct {
	_ [0]func() // lets it gain fields of any type

	// Token is for replication.ClientOptions.
	Token string
	// Room is where the seat is held. The client dials its Address.
	Room Listing
	// Expires is when the seat is given up, unless the ticket has been used. It is by this node's clock, wherever the room runs.
	Expires time.Time
}

// claims are what a token says. Its issuer is a node's public key, so that any node can tell another's
// ticket from an altered one, and none need share a secret. Its subject is the room's code.
// Its id names a reservation, so the signature binds the guest's name and key without showing them.
type claims struct {
	jwt.RegisteredClaims
	Watch bool `json:"watch,omitempty"`
}

// ticketSigner signs and verifies a node's tickets. Its key is never stored, since no room outlives the node.
type ticketSigner struct {
	node string // the public key in base64, which is also the node's name
	key  ed25519.PrivateKey
}

var tokenParser = jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithStrictDecoding(), jwt.WithExpirationRequired())

func newTicketSigner() ticketSigner {
	public, key, _ := ed25519.GenerateKey(nil) // it never fails
	return ticketSigner{base64.RawURLEncoding.EncodeToString(public), key}
}

func (s ticketSigner) newClaims(room string, watch bool, life time.Duration) *claims {
	expires := jwt.NewNumericDate(time.Now().Add(life + jwt.TimePrecision - 1))
	return &claims{jwt.RegisteredClaims{Issuer: s.node, Subject: room, ID: rand.Text(), ExpiresAt: expires}, watch}
}

func (s ticketSigner) sign(c *claims) string {
	token, _ := jwt.NewWithClaims(jwt.SigningMethodEdDSA, c).SignedString(s.key) // it fails only for another sort of key
	return token
}

// verify returns the claims of an unexpired token that this node has signed, or else a Refusal.
func (s ticketSigner) verify(token string) (*claims, error) {
	if strings.Count(token, ".") != 2 {
		return nil, ErrNoTicket
	}
	if strings.ContainsAny(token, "\r\n") { // which base64 skips, even when strict
		return nil, ErrAltered
	}
	c := new(claims)
	_, err := tokenParser.ParseWithClaims(token, c, func(*jwt.Token) (any, error) {
		key, err := base64.RawURLEncoding.DecodeString(c.Issuer)
		return ed25519.PublicKey(key), err
	})
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, ErrExpired
	case err != nil:
		return nil, ErrAltered
	case c.Issuer != s.node:
		return nil, ErrWrongRoom
	}
	return c, nil
}
