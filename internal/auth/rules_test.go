package auth

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const siteRules = `
	RULE:[2:$1@$0]([nd]n@\QLAB.TEST\E)s/.*/hdfs/
	RULE:[1:$1@$0](.*@CORP\.TEST)s/@.*///L
	RULE:[1:$1]([a-z]\[[\[0-9]\])s/.*/odd/
	RULE:[1:$1](nobody)s/.*//
	DEFAULT`

func TestNameRules(t *testing.T) {
	rules, err := ParseNameRules(siteRules, testRealm)
	require.NoError(t, err)
	for name, want := range map[string]string{"dn/node1@LAB.TEST": "hdfs", "Ada@CORP.TEST": "ada", "Bob@LAB.TEST": "Bob", "hue/web@LAB.TEST": "hue", "a[1]@LAB.TEST": "odd"} {
		got, err := rules.ShortName(name)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for name, want := range map[string]string{"ada@OTHER.TEST": "no auth_to_local rule", "nobody@LAB.TEST": "not a user name", "a/b/c@LAB.TEST": "not of the form"} {
		_, err := rules.ShortName(name)
		assert.ErrorContains(t, err, want)
	}
	for text, want := range map[string]string{
		"default": `at "default"`, "RULE:[1:$2]": "between $0 and $1", "RULE:[1:$1]s/a/$1/": "no group 1", "RULE:[1:$1]([a-z&&b])": "&& is not supported",
		"RULE:[1:$1]([a-z[0-9]]+)": "[ inside", "RULE:[1:$1]([[:alpha:]]+)": "[ inside",
	} {
		_, err := ParseNameRules(text, testRealm)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzNameRules(f *testing.F) {
	f.Add(siteRules, "dn/node1@LAB.TEST")
	f.Add(`RULE:[1:$1]s/(a*)/$1\$/g`, "banana@LAB.TEST")
	f.Fuzz(func(t *testing.T, text, name string) {
		if rules, err := ParseNameRules(text, testRealm); err == nil {
			if user, err := rules.ShortName(name); err == nil {
				assert.Regexp(t, `^[^/@]+$`, user)
			}
		}
	})
}

func TestProxyRules(t *testing.T) {
	rules := ProxyRules{
		{Caller: "hue", Users: []string{"*"}, Hosts: []string{"10.0.0.0/8"}},
		{Caller: "knox", Users: []string{"ada"}, Hosts: []string{"*"}},
		{Caller: "etl", Users: []string{"ada"}},
	}
	require.NoError(t, rules.Check())
	for _, c := range []struct {
		caller, user, from string
		allowed            bool
	}{
		{"hue", "bob", "10.1.2.3", true}, {"hue", "bob", "::ffff:10.1.2.3", true}, {"hue", "bob", "192.0.2.1", false}, {"hue", "", "10.1.2.3", false},
		{"Hue", "bob", "10.1.2.3", false}, {"knox", "ada", "::1", true}, {"knox", "bob", "10.1.2.3", false}, {"etl", "ada", "10.1.2.3", false},
		{"bob", "bob", "::1", true}, {"", "", "::1", true}, {"", "ada", "::1", false},
	} {
		assert.Equal(t, c.allowed, rules.Allow(c.caller, c.user, netip.MustParseAddr(c.from)) == nil, "%+v", c)
	}
	err := ProxyRules{{Caller: "*"}, {Caller: "hue", Hosts: []string{"hue.lab.test"}}}.Check()
	assert.ErrorContains(t, err, "rule 1: caller must name one user")
	assert.ErrorContains(t, err, `rule 2: host "hue.lab.test" is not an IP address`)
}
