package auth

import (
	"cmp"
	"crypto/aes"
	"crypto/hmac"
	"crypto/rand"
	"fmt"
	"hash"
	"slices"

	"github.com/oiweiwei/gokrb5.fork/v9/crypto"
	"github.com/oiweiwei/gokrb5.fork/v9/crypto/common"
	"github.com/oiweiwei/gokrb5.fork/v9/crypto/etype"
	"github.com/oiweiwei/gokrb5.fork/v9/iana/etypeID"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
)

// aesTypes are the only encryption types used, in order of preference. Java 8 knows just the first two.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
	etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

func requireAES(what string, encryptionType int32) error {
	if !slices.Contains(aesTypes, encryptionType) {
		return fmt.Errorf("%s has encryption type %d, and only AES is supported", what, encryptionType)
	}
	return nil
}

func randomKeyLike(key types.EncryptionKey) types.EncryptionKey {
	key.KeyValue = make([]byte, len(key.KeyValue))
	_, _ = rand.Read(key.KeyValue) // It never fails.
	return key
}

// A cipher protects what one side sends. The library's functions for whole messages derive the keys anew for each,
// which is most of the cost of a short one, and copy a long one again to hash it.
type cipher struct {
	kind                etype.EType
	encryptionKey       []byte
	checksum, integrity hash.Hash
}

func newCipher(key types.EncryptionKey, usage uint32) (*cipher, error) {
	kind, err := crypto.GetEtype(key.KeyType)
	if err = cmp.Or(requireAES("the session key", key.KeyType), err); err != nil {
		return nil, err
	}
	var derived [3][]byte
	for i, purpose := range []func(uint32) []byte{common.GetUsageKe, common.GetUsageKc, common.GetUsageKi} {
		if derived[i], err = kind.DeriveKey(key.KeyValue, purpose(usage)); err != nil {
			return nil, fmt.Errorf("the session key: %w", err)
		}
	}
	return &cipher{
		kind: kind, encryptionKey: derived[0],
		checksum: hmac.New(kind.GetHashFunc(), derived[1]), integrity: hmac.New(kind.GetHashFunc(), derived[2]),
	}, nil
}

func (c *cipher) sumSize() int { return c.kind.GetHMACBitLength() / 8 }

func (c *cipher) sum(mac hash.Hash, parts ...[]byte) []byte {
	mac.Reset()
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)[:c.sumSize()]
}

func (c *cipher) sign(message, trailer []byte) []byte { return c.sum(c.checksum, message, trailer) }

// tag covers the plain text under RFC 3962, and a zero IV and the encrypted text under RFC 8009.
func (c *cipher) tag(plain, encrypted []byte) []byte {
	if id := c.kind.GetETypeID(); id == etypeID.AES256_CTS_HMAC_SHA1_96 || id == etypeID.AES128_CTS_HMAC_SHA1_96 {
		return c.sum(c.integrity, plain)
	}
	return c.sum(c.integrity, make([]byte, aes.BlockSize), encrypted)
}

// seal encrypts a block of noise, the message and the trailer. The tag belongs after the result.
func (c *cipher) seal(message, trailer []byte) (encrypted, tag []byte, err error) {
	confounder := make([]byte, aes.BlockSize)
	_, _ = rand.Read(confounder) // It never fails.
	plain := slices.Concat(confounder, message, trailer)
	_, encrypted, err = c.kind.EncryptData(c.encryptionKey, plain)
	return encrypted, c.tag(plain, encrypted), err
}

// open returns the message and the trailer, as one.
func (c *cipher) open(body []byte) ([]byte, bool) {
	end := len(body) - c.sumSize()
	if end < aes.BlockSize {
		return nil, false
	}
	plain, err := c.kind.DecryptData(c.encryptionKey, body[:end])
	if err != nil || !hmac.Equal(c.tag(plain, body[:end]), body[end:]) {
		return nil, false
	}
	return plain[aes.BlockSize:], true
}
