package auth

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/oiweiwei/gokrb5.fork/v9/iana/nametype"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
)

const hostPlaceholder = "_HOST"

var principalSyntax = regexp.MustCompile(`^([^/@]+)(?:/([^/@]+))?(?:@([^/@]+))?$`)

// principal is name[/host][@realm]. Like Hadoop, the gateway knows no longer forms.
type principal struct{ name, host, realm string }

func parsePrincipal(text string) (principal, error) {
	parts := principalSyntax.FindStringSubmatch(text)
	if parts == nil {
		return principal{}, fmt.Errorf("principal %q is not of the form name[/host][@REALM]", text)
	}
	return principal{name: parts[1], host: parts[2], realm: parts[3]}, nil
}

// principalOf refuses components that hold separators, since their text would name somebody else.
func principalOf(components []string, realm string) (principal, error) {
	text := strings.Join(components, "/") + "@" + realm
	p, err := parsePrincipal(text)
	if err == nil && len(p.components()) != len(components) {
		return principal{}, fmt.Errorf("principal %q has a slash inside a component", text)
	}
	return p, err
}

func (p principal) components() []string {
	if p.host == "" {
		return []string{p.name}
	}
	return []string{p.name, p.host}
}

func (p principal) wireName() types.PrincipalName {
	return types.PrincipalName{NameType: nametype.KRB_NT_PRINCIPAL, NameString: p.components()}
}

func (p principal) String() string {
	return strings.TrimSuffix(strings.Join(p.components(), "/")+"@"+p.realm, "@")
}

// service completes a server's principal. DNS is not asked, so it cannot redirect the gateway to another service.
func (k *Kerberos) service(pattern, host string) (principal, error) {
	p, err := parsePrincipal(pattern)
	if err != nil {
		return principal{}, err
	}
	if p.host == hostPlaceholder {
		p.host = strings.ToLower(strings.TrimSuffix(host, "."))
		if p.host == "" {
			return principal{}, fmt.Errorf("principal %s needs a host name", pattern)
		}
	}
	p.realm = cmp.Or(p.realm, k.conf.realmOf(p.host), k.self.realm)
	return p, nil
}
