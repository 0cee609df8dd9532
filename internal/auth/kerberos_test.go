package auth

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/oiweiwei/gokrb5.fork/v9/keytab"
	"github.com/oiweiwei/gokrb5.fork/v9/messages"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// These tests mint their own tickets. test/secure has a real KDC, and other implementations as peers.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testRealm = "LAB.TEST"
	rc4       = 23
)

func saved(tb testing.TB, name string, content []byte) string {
	path := filepath.Join(tb.TempDir(), name)
	require.NoError(tb, os.WriteFile(path, content, 0o600))
	return path
}

func keysOf(tb testing.TB, keyType int32, principals ...string) (table *keytab.Keytab, path string) {
	table = keytab.New()
	for _, name := range principals {
		require.NoError(tb, table.AddEntry(name, testRealm, "password", time.Now(), 1, keyType))
	}
	content, err := table.Marshal()
	require.NoError(tb, err)
	return table, saved(tb, "keytab", content)
}

// loginAs gets tickets that last an hour.
func loginAs(tb testing.TB, name string) *Kerberos {
	_, path := keysOf(tb, aesTypes[1], name)
	k, err := NewKerberos(KerberosOptions{Keytab: path, Krb5Conf: saved(tb, "krb5.conf", nil)})
	require.NoError(tb, err)
	tb.Cleanup(k.Close)
	k.tickets.request = func(service principal) (ticket, error) {
		keys, _ := keysOf(tb, aesTypes[1], service.wireName().PrincipalNameString())
		now := time.Now().UTC()
		end := now.Add(time.Hour)
		sealed, key, err := messages.NewTicket(k.self.wireName(), testRealm, service.wireName(), testRealm, types.NewKrbFlags(), keys, aesTypes[1], 1, now, now, end, end)
		return ticket{sealed, key, end}, err
	}
	return k
}

func tokenFor(tb testing.TB, client *Kerberos, host string) []byte {
	token, err := client.Negotiate("hive/_HOST", host)
	require.NoError(tb, err)
	return token
}

func TestTokenIsGoodOnceAndBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ada, gate := loginAs(t, "ada"), loginAs(t, "hive/gate")
		refusal := func(token []byte) error { _, _, err := gate.AcceptNegotiate(token); return err }
		first, late := tokenFor(t, ada, "GATE."), tokenFor(t, ada, "gate")
		user, _, err := gate.AcceptNegotiate(first)
		require.NoError(t, err)
		assert.Equal(t, "ada", user)

		time.Sleep(4 * time.Minute)
		assert.ErrorContains(t, refusal(first), "is a replay")
		time.Sleep(2 * time.Minute)
		assert.ErrorContains(t, refusal(late), "is off by 6m0s")
		time.Sleep(2 * time.Hour)
		assert.ErrorContains(t, refusal(late), "not valid now")
		assert.NoError(t, refusal(tokenFor(t, ada, "gate")), "the client has a new ticket")

		assert.ErrorContains(t, refusal(tokenFor(t, ada, "other")), `no key for this ticket (service "hive/other@LAB.TEST"`)
		assert.ErrorContains(t, refusal([]byte("NTLMSSP\x00")), "NTLM is not supported")
		assert.ErrorContains(t, refusal(tokenFor(t, loginAs(t, "WELLKNOWN/ANONYMOUS"), "gate")), "anonymous")
	})
}

func TestFailedLoginsAskTheKDCSeldom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ada, requests := loginAs(t, "ada"), 0
		tokenFor(t, ada, "gate")
		ada.tickets.request = func(principal) (ticket, error) { requests++; return ticket{}, errors.New("the KDC is down") }
		for range 10 {
			time.Sleep(retryAfter / 2)
			ada.LoginFailed("hive/_HOST", "gate")
			tokenFor(t, ada, "gate") // The old ticket still serves.
			synctest.Wait()
		}
		assert.Equal(t, 5, requests)
	})
}

func TestKeytabs(t *testing.T) {
	_, path := keysOf(t, aesTypes[0], "hive/gate1.lab.test", "gate/gate1.lab.test")
	file, err := openKeytab(path)
	require.NoError(t, err)
	for pattern, want := range map[string]string{"": "hive", "gate/_HOST": "gate", "gate/_HOST@LAB.TEST": "gate"} {
		found, err := file.find(pattern, "Gate1")
		require.NoError(t, err)
		assert.Equal(t, want+"/gate1.lab.test@LAB.TEST", found.String())
	}
	_, err = file.find("gate/_HOST", "gate")
	assert.ErrorContains(t, err, "no AES key for gate/gate, only for gate/gate1.lab.test@LAB.TEST, hive/")

	require.NoError(t, os.WriteFile(path, []byte("half written"), 0o600))
	assert.Len(t, file.keys(), 2)
	_, err = openKeytab(path)
	assert.ErrorContains(t, err, "malformed file")
	_, path = keysOf(t, rc4, "old")
	_, err = openKeytab(path)
	assert.ErrorContains(t, err, "no AES keys")
}

func FuzzAccept(f *testing.F) {
	gate := loginAs(f, "hive/gate")
	f.Add(tokenFor(f, loginAs(f, "ada"), "gate"))
	f.Fuzz(func(t *testing.T, token []byte) {
		if user, _, err := gate.AcceptNegotiate(token); err == nil {
			assert.Equal(t, "ada", user)
		}
	})
}
