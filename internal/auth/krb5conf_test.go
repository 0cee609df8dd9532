package auth

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oiweiwei/gokrb5.fork/v9/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/internal/textfile"
)

const siteConf = `[libdefaults]
  default_realm = LAB.TEST
  clockskew = 120
  dns_lookup_kdc = Off
  default_ccache_name = KEYRING:persistent:%{uid}
  dns_canonicalize_hostname = fallback

[realms]
  LAB.TEST = {
    kdc = kdc1.lab.test # the first
    auth_to_local_names = {
      kdc = not-a-server
    }
    kdc = [2001:db8::1]:750
  }
[domain_realm]
  .Corp.Test = CORP.TEST
`

func TestKrb5Conf(t *testing.T) {
	for name, text := range map[string]string{
		"plain":        siteConf,
		"from Notepad": "\ufeff" + strings.ReplaceAll(siteConf, "\n", "\r\n"),
		"CR only":      strings.ReplaceAll(siteConf, "\n", "\r"),
		"from a wiki":  strings.ReplaceAll(siteConf, " ", "\u00a0"),
		"included":     "includedir " + filepath.Dir(saved(t, "site.conf", []byte(siteConf))) + "\n[libdefaults]\ndefault_realm = LATER\n",
	} {
		conf, err := loadKrb5Conf(saved(t, "krb5.conf", []byte(text)))
		require.NoError(t, err, name)
		assert.Equal(t, testRealm, conf.LibDefaults.DefaultRealm, name)
		assert.Equal(t, 2*time.Minute, conf.LibDefaults.Clockskew, name)
		assert.Equal(t, []config.Realm{{Realm: testRealm, KDC: []string{"kdc1.lab.test:88", "[2001:db8::1]:750"}}}, conf.Realms, name)
		assert.Equal(t, "CORP.TEST", conf.realmOf("hive.corp.test"), name)
		assert.False(t, conf.LibDefaults.DNSLookupKDC, name)
	}
	_, err := loadKrb5Conf(saved(t, "krb5.conf", []byte("[realms]\nLAB.TEST\n")))
	assert.ErrorContains(t, err, "krb5.conf:2: expected name = value")
}

func TestRealmOfAHost(t *testing.T) {
	conf, err := loadKrb5Conf(saved(t, "krb5.conf", []byte("[domain_realm]\na.test = A\nb.a.test = HOST\n.b.a.test = BELOW\n")))
	require.NoError(t, err)
	for host, want := range map[string]string{
		"a.test": "A", "X.y.A.test": "A", "b.a.test": "HOST", "x.y.b.a.test": "BELOW", "xa.test": "", "": "",
	} {
		assert.Equal(t, want, conf.realmOf(host), host)
	}
}

func TestOneConfigurationMustExist(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	_, err := loadKrb5Conf(absent)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = loadKrb5Conf(saved(t, "krb5.conf", []byte("include "+absent)))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzKrb5Conf(f *testing.F) {
	f.Add(siteConf)
	f.Fuzz(func(t *testing.T, text string) {
		if read, _ := textfile.Read(strings.NewReader(text), maxConfBytes); strings.Contains(strings.Map(textfile.Plain, read), "include") {
			t.Skip("it would read other files")
		}
		_, _ = loadKrb5Conf(saved(t, "krb5.conf", []byte(text)))
	})
}
