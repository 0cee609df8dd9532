package auth

import (
	"bytes"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/oiweiwei/gokrb5.fork/v9/iana/keyusage"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
)

// The header of a wrap token (RFC 4121 section 4.2.6.2).
const (
	headerSize     = 16
	flagsOffset    = 2
	extraOffset    = 4 // the size of the padding when sealed, of the checksum otherwise
	rotationOffset = 6
	sequenceOffset = 8

	fromAcceptor       = 1 << 0
	sealed             = 1 << 1
	withAcceptorSubkey = 1 << 2
)

var errAltered = errors.New("a protected message was altered, repeated or out of order")

// securityContext wraps messages in one direction and unwraps them in the other. The two share no changing state.
type securityContext struct {
	key            types.EncryptionKey
	acceptor       bool
	acceptorSubkey bool
	encrypt        bool   // Seal what is sent, and refuse what arrives unsealed.
	sent, received uint64 // the next sequence numbers
	out, in        *cipher
}

// sequenceNumber reads an initial sequence number, which some peers encode as signed.
func sequenceNumber(n int64) uint64 { return uint64(uint32(n)) } // Truncation is the point.

// deriveKeys must precede Wrap and Unwrap. A login over HTTP needs neither.
func (c *securityContext) deriveKeys() (err error) {
	own, peers := uint32(keyusage.GSSAPI_INITIATOR_SEAL), uint32(keyusage.GSSAPI_ACCEPTOR_SEAL)
	if c.acceptor {
		own, peers = peers, own
	}
	if c.out, err = newCipher(c.key, own); err == nil {
		c.in, err = newCipher(c.key, peers)
	}
	return err
}

// header returns a header as it is authenticated, without extra count and rotation.
func (c *securityContext) header(byAcceptor, seal bool, sequence uint64) []byte {
	header := append(make([]byte, 0, headerSize), 0x05, 0x04, 0, 0xff, 0, 0, 0, 0)
	if byAcceptor {
		header[flagsOffset] |= fromAcceptor
	}
	if seal {
		header[flagsOffset] |= sealed
	}
	if c.acceptorSubkey {
		header[flagsOffset] |= withAcceptorSubkey
	}
	return binary.BigEndian.AppendUint64(header, sequence)
}

func (c *securityContext) Wrap(message []byte) ([]byte, error) {
	header := c.header(c.acceptor, c.encrypt, c.sent)
	c.sent++
	if c.encrypt {
		encrypted, tag, err := c.out.seal(message, header)
		return slices.Concat(header, encrypted, tag), err
	}
	checksum := c.out.sign(message, header)
	binary.BigEndian.PutUint16(header[extraOffset:], uint16(len(checksum))) // At most 24.
	return slices.Concat(header, message, checksum), nil
}

func (c *securityContext) Unwrap(token []byte) ([]byte, error) {
	if len(token) <= headerSize {
		return nil, fmt.Errorf("a protected message of %d bytes is too short", len(token))
	}
	isSealed := token[flagsOffset]&sealed != 0
	if c.encrypt && !isSealed {
		return nil, errors.New("a message arrived unencrypted although auth-conf was agreed")
	}
	header := c.header(!c.acceptor, isSealed, c.received)
	if !bytes.Equal(token[:extraOffset], header[:extraOffset]) || !bytes.Equal(token[sequenceOffset:headerSize], header[sequenceOffset:]) {
		return nil, errAltered
	}
	body := token[headerSize:]
	if rotation := int(binary.BigEndian.Uint16(token[rotationOffset:])) % len(body); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}

	open := c.checkSignature
	if isSealed {
		open = c.decrypt
	}
	message, ok := open(header, binary.BigEndian.Uint16(token[extraOffset:]), body)
	if !ok {
		return nil, errAltered
	}
	c.received++
	return message, nil
}

func (c *securityContext) decrypt(header []byte, padding uint16, body []byte) ([]byte, bool) {
	plain, ok := c.in.open(body)
	binary.BigEndian.PutUint16(header[extraOffset:], padding)
	end := len(plain) - int(padding) - headerSize
	if !ok || end < 0 || !bytes.HasSuffix(plain, header) {
		return nil, false
	}
	return plain[:end], true
}

func (c *securityContext) checkSignature(header []byte, checksumSize uint16, body []byte) ([]byte, bool) {
	end := len(body) - int(checksumSize)
	if end < 0 {
		return nil, false
	}
	return body[:end], hmac.Equal(c.in.sign(body[:end], header), body[end:])
}
