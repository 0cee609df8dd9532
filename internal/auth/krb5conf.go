package auth

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oiweiwei/gokrb5.fork/v9/config"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
)

// otherBooleans are the words that MIT Kerberos knows and the library does not.
var otherBooleans = map[string]string{"on": "true", "off": "false", "nil": "false"}

type krb5Conf struct{ *config.Config }

// loadKrb5Conf reads a list in the form of $KRB5_CONFIG: files and folders, of which one must exist.
func loadKrb5Conf(paths string) (krb5Conf, error) {
	p := profile{defaults: map[string]string{}, kdcs: map[string][]string{}, domains: config.DomainRealm{}}
	if err := p.readList(filepath.SplitList(paths)); err != nil {
		return krb5Conf{}, fmt.Errorf("read the Kerberos configuration: %w", err)
	}
	text := "[libdefaults]\ndns_lookup_kdc = true\n"
	conf, err := config.NewFromString(text)
	if err != nil {
		return krb5Conf{}, err
	}
	for key, value := range p.defaults {
		longer := text + key + " = " + cmp.Or(otherBooleans[strings.ToLower(value)], value) + "\n"
		// The library knows fewer forms of a duration than MIT Kerberos. Its default will do for the others.
		if read, err := config.NewFromString(longer); err == nil {
			text, conf = longer, read
		}
	}
	conf.DomainRealm = p.domains
	for realm, kdcs := range p.kdcs {
		conf.Realms = append(conf.Realms, config.Realm{Realm: realm, KDC: kdcs})
	}
	return krb5Conf{conf}, nil
}

// forLogin returns a copy for one conversation with the KDC, because the library shuffles KDC lists in place.
func (c krb5Conf) forLogin(keys []types.EncryptionKey) *config.Config {
	conf := *c.Config
	conf.LibDefaults.DefaultTktEnctypeIDs = nil
	for _, key := range keys {
		conf.LibDefaults.DefaultTktEnctypeIDs = append(conf.LibDefaults.DefaultTktEnctypeIDs, key.KeyType)
	}
	conf.LibDefaults.DefaultTGSEnctypeIDs = aesTypes
	conf.Realms = slices.Clone(conf.Realms)
	for i := range conf.Realms {
		conf.Realms[i].KDC = slices.Clone(conf.Realms[i].KDC)
	}
	return &conf
}

// realmOf takes the longest match. In MIT Kerberos, unlike the library, a name without a leading dot also covers
// the hosts below it.
func (c krb5Conf) realmOf(host string) string {
	for name := strings.ToLower(host); name != ""; {
		_, parent, _ := strings.Cut(name, ".")
		if realm := cmp.Or(c.DomainRealm[name], c.DomainRealm["."+parent]); realm != "" {
			return realm
		}
		name = parent
	}
	return ""
}
