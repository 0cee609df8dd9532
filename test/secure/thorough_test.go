//go:build lab && thorough

package secure

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/internal/auth"
	"github.com/hivegate/hivegate/test/lab"
)

func init() { everyCombination = true }

func TestMoreServers(t *testing.T) {
	s := newSite(t)
	t.Run("tokens", s.testTokens)
	t.Run("Hive 4 with Kerberos and TLS", func(t *testing.T) {
		c := s.startCluster(t, setup{major: 4, mode: "all", qop: auth.QOPAuth, tls: true})
		c.testModes(t)
		c.exercise(t, s.pyhive, c.serve(t, c.url(overBinary), cheapPolicies).login(analyst, overBinary), analyst) // It is offered only auth.
	})

	s.jdbc = s.startJDBC(t, 3)
	s.clients[0] = s.jdbc
	t.Run("Hive 3 with Kerberos", func(t *testing.T) {
		c := s.startCluster(t, setup{major: 3, mode: "binary", qop: auth.QOPIntegrity})
		t.Run("modes", c.testModes)
		t.Run("protection", c.testProtection)
		t.Run("impersonation", c.testImpersonation)
		t.Run("tickets", c.testTickets)
		t.Run("Cyrus SASL", c.testCyrus)
	})
	t.Run("Hive 3 with LDAP over HTTP", func(t *testing.T) {
		c := s.startCluster(t, setup{major: 3, mode: "http"})
		t.Run("modes", c.testModes)
		t.Run("impersonation", c.testImpersonation)
		t.Run("resend", c.testResend)
	})
}

// testCyrus gives PyHive the SASL library that it prefers.
func (c *cluster) testCyrus(t *testing.T) {
	env, _ := lab.Run(t, lab.Path("test/lab/lab.py"), "cyrus-sasl")
	env = strings.TrimSpace(env)
	libraries, _ := lab.Run(t, lab.Python(t), "-c", "import site; print(site.getsitepackages()[0], end='')")
	pyhive := c.program("pyhive", "env", "LD_LIBRARY_PATH=", "PYTHONPATH="+libraries, "SASL_PATH="+env+"/lib/sasl2",
		env+"/bin/python", "-B", "testdata/secure_client.py", "pyhive")
	for _, qop := range allQOPs {
		t.Run(qop, func(t *testing.T) {
			g := c.serve(t, c.url(overBinary), cheapPolicies, "--sasl-qop="+qop)
			assert.Equal(t, []string{analyst, analyst}, pyhive.must(t, g.login(analyst, overBinary), append(c.cheapFailure(), whoAmI)...))
		})
	}
	_, err := pyhive.run(t, login{User: analyst}.at(c.binaryAddr), longQuery)
	assert.ErrorContains(t, err, "Error in sasl_decode", "it cannot unwrap a long reply, also without the gateway")
}

func TestYARNBehindSPNEGO(t *testing.T) {
	r := startRealm(t, realmName, "gate/localhost", "HTTP/localhost")
	const prefix = "hadoop.http.authentication."
	hive := lab.Start(t, lab.Options{YARN: true, Env: []string{"JAVA_TOOL_OPTIONS=" + quickJVM + " " + r.javaFlag()}, Settings: map[string]string{
		"hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
		prefix + "type":                   "kerberos",
		prefix + "kerberos.principal":     "HTTP/localhost@" + realmName,
		prefix + "kerberos.keytab":        r.keytab("HTTP"),
		prefix + "signature.secret.file":  writeFile(t, filepath.Join(t.TempDir(), "secret"), "secret"),
		"tez.am.task.max.failed.attempts": "1",
		"hive.query.reexecution.enabled":  "false",
	}})
	for _, server := range []string{hive.ResourceManager + "/ws/v1/cluster", hive.NodeManager + "/ws/v1/node"} {
		response, err := http.Get(server)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusUnauthorized, response.StatusCode)
	}

	// A task that runs out of heap makes the gateway read its GC log at the NodeManager.
	flags := append(r.gatewayFlags(), "--yarn="+hive.ResourceManager, "--yarn-deadline=1m")
	g := lab.Serve(t, hive.Addr, append(flags, "--mode=observe")...)
	session := lab.Open(t, g.Addr, analyst, "set hive.tez.java.opts=-Xmx128m -verbose:gc -XX:+UseParallelGC -XX:GCTimeLimit=50 -XX:GCHeapFreeLimit=20")
	failure := session.Run("select size(collect_list(concat(i, '-', j))) from (select posexplode(split(space(999), ' ')) as (i, s)) t " +
		"lateral view posexplode(split(space(2999), ' ')) u as j, x").Error
	dag := regexp.MustCompile(`vertex(_\d+_\d+_\d+)_`).FindStringSubmatch(failure)
	require.NotNil(t, dag, failure)
	assert.Positive(t, r.ticketsIssued("gate/localhost"), "the gateway asked YARN")
	assert.NotContains(t, g.Log(t), "could not be read")

	report, _ := lab.Run(t, lab.Binary(t), append([]string{"diagnose", "dag" + dag[1]}, flags...)...)
	assert.Regexp(t, `GC +\w+: \d+ MB live`, report)
}
