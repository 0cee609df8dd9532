package auth

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/oiweiwei/gokrb5.fork/v9/iana/keyusage"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shakeHands(tb testing.TB, offered, wanted []string) (client, server Exchange, err error) {
	server = loginAs(tb, "hive/gate").AcceptSASL(offered)
	client, err = loginAs(tb, "ada").InitiateSASL("hive/gate", "", wanted)
	var token []byte
	for done := false; !done && err == nil; {
		if token, _, err = client.Step(token); err == nil {
			token, done, err = server.Step(token)
		}
	}
	return client, server, err
}

func TestProtectionIsAgreed(t *testing.T) {
	client, server, err := shakeHands(t, []string{QOPAuth, QOPPrivacy}, []string{QOPAuth})
	require.NoError(t, err)
	assert.Equal(t, "ada", server.User())
	assert.Equal(t, []string{QOPPrivacy, QOPAuth}, client.Offer())
	assert.Nil(t, server.Layer())

	_, _, err = shakeHands(t, []string{QOPPrivacy}, []string{QOPAuth})
	assert.ErrorContains(t, err, "offers the protection [auth-conf], but saslQop asks for [auth]")
	assert.ErrorContains(t, CheckQOPs([]string{"privacy"}), `"privacy"`)
}

func TestLayerRefusesEveryChangedByteAndRepeats(t *testing.T) {
	for _, qop := range []string{QOPIntegrity, QOPPrivacy} {
		client, server, err := shakeHands(t, []string{qop}, nil)
		require.NoError(t, err)
		token, err := client.Layer().Wrap([]byte("select 1"))
		require.NoError(t, err)
		for i := range token {
			changed := slices.Clone(token)
			changed[i] ^= 1
			_, err := server.Layer().Unwrap(changed)
			assert.Error(t, err, "%s, byte %d", qop, i)
		}
		_, err = client.Layer().Unwrap(token)
		assert.ErrorIs(t, err, errAltered, "sent back")
		message, err := server.Layer().Unwrap(token)
		require.NoError(t, err)
		assert.Equal(t, "select 1", string(message))
		_, err = server.Layer().Unwrap(token)
		assert.ErrorIs(t, err, errAltered, "repeated")
	}
}

// RFC 4121 lets a sender rotate and pad a token, which the peers in test/secure do not.
func TestLayerTakesRotationAndPadding(t *testing.T) {
	client, server, err := shakeHands(t, []string{QOPPrivacy}, nil)
	require.NoError(t, err)
	sender := client.Layer().(*securityContext)
	const padding, rotation = 3, 28
	header := sender.header(false, true, sender.sent)
	binary.BigEndian.PutUint16(header[extraOffset:], padding)
	encrypted, tag, err := sender.out.seal([]byte("select 1..."), header)
	require.NoError(t, err)
	binary.BigEndian.PutUint16(header[rotationOffset:], rotation)
	body := slices.Concat(encrypted, tag)
	message, err := server.Layer().Unwrap(slices.Concat(header, body[len(body)-rotation:], body[:len(body)-rotation]))
	require.NoError(t, err)
	assert.Equal(t, "select 1", string(message))
}

func TestCipherAgreesWithTheLibrary(t *testing.T) {
	const usage = keyusage.GSSAPI_ACCEPTOR_SEAL
	for i, keyType := range aesTypes {
		key := randomKeyLike(types.EncryptionKey{KeyType: keyType, KeyValue: make([]byte, []int{32, 16}[i%2])})
		c, err := newCipher(key, usage)
		require.NoError(t, err)
		for size := range 50 {
			message, trailer := bytes.Repeat([]byte{byte(size)}, size), []byte("end")
			whole := slices.Concat(message, trailer)
			checksum, err := c.kind.GetChecksumHash(key.KeyValue, whole, usage)
			require.NoError(t, err)
			assert.Equal(t, checksum, c.sign(message, trailer))

			encrypted, tag, err := c.seal(message, trailer)
			require.NoError(t, err)
			plain, err := c.kind.DecryptMessage(key.KeyValue, slices.Concat(encrypted, tag), usage)
			require.NoError(t, err)
			assert.Equal(t, whole, plain)

			_, body, err := c.kind.EncryptMessage(key.KeyValue, whole, usage)
			require.NoError(t, err)
			plain, _ = c.open(body)
			assert.Equal(t, whole, plain)
			_, ok := c.open(body[:size%len(body)])
			assert.False(t, ok, "cut short")
			body[size%len(body)] ^= 1
			_, ok = c.open(body)
			assert.False(t, ok, "changed")
		}
	}
}

// BenchmarkWrap protects a message and checks it, which is what relaying it between two protected sides takes.
func BenchmarkWrap(b *testing.B) {
	for _, qop := range []string{QOPIntegrity, QOPPrivacy} {
		for _, size := range []int{200, 1_200_000} {
			b.Run(fmt.Sprint(qop, "/", size), func(b *testing.B) {
				client, server, err := shakeHands(b, []string{qop}, nil)
				require.NoError(b, err)
				message := make([]byte, size)
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					token, err := client.Layer().Wrap(message)
					if err == nil {
						_, err = server.Layer().Unwrap(token)
					}
					require.NoError(b, err)
				}
			})
		}
	}
}

func FuzzUnwrap(f *testing.F) {
	client, server, err := shakeHands(f, []string{QOPIntegrity}, nil)
	require.NoError(f, err)
	token, err := client.Layer().Wrap([]byte("select 1"))
	require.NoError(f, err)
	f.Add(token)
	f.Fuzz(func(t *testing.T, token []byte) {
		fresh := *server.Layer().(*securityContext)
		if message, err := fresh.Unwrap(token); err == nil {
			assert.Equal(t, "select 1", string(message))
		}
	})
}
