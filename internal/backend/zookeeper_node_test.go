package backend

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const activeRecord = `{"type":"JSONServiceRecord","external":[],"internal":[{"api":"activeEndpoint","addresses":[{"host":"hive","port":"10000"}]}],` +
	`"hive.server2.thrift.bind.host":"hive","hive.server2.thrift.port":"10000","hive.server2.authentication":"ldap"}`

var nodes = map[string]Endpoint{
	"hive:10000": {Address: "hive:10000"},
	"hive.server2.thrift.bind.host=hive;hive.server2.thrift.port=10000;hive.server2.use.SSL=true;hive.server2.authentication=KERBEROS;" +
		"hive.server2.authentication.kerberos.principal=hive/_HOST@EXAMPLE.COM": {
		Address: "hive:10000", TLS: true, Authentication: "KERBEROS", Principal: "hive/_HOST@EXAMPLE.COM",
	},
	"hive.server2.thrift.bind.host=hive;hive.server2.transport.mode=HTTP;hive.server2.thrift.http.port=10001;hive.server2.thrift.http.path=p": {
		Address: "hive:10001", HTTP: true, HTTPPath: "p",
	},
}

func TestNodesAreReadAndWritten(t *testing.T) {
	for data, want := range nodes {
		got, err := parseServerNode([]byte(data))
		require.NoError(t, err)
		assert.Equal(t, want, got)

		name, written, err := serverNode(want)
		require.NoError(t, err)
		assert.Equal(t, "serverUri="+want.Address+";version=hivegate;sequence=", name)
		got, err = parseServerNode(written)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, data := range []string{"", "hive", "hive:0", ":1", "a=b", "hive.server2.thrift.bind.host=hive", "a/b:1"} {
		_, err := parseServerNode([]byte(data))
		assert.Error(t, err, data)
	}
}

func TestThePortsOfANodeSayItsTransports(t *testing.T) {
	const both, http = "hive.server2.thrift.port=1;hive.server2.thrift.http.port=2", "hive.server2.thrift.http.port=2"
	for _, c := range []struct {
		mode, ports       string
		wantHTTP, getHTTP bool
		address           string
	}{
		{"all", both, false, false, "hive:1"},
		{"all", both, true, true, "hive:2"},
		{"binary", http, false, true, "hive:2"},
		{"http", "hive.server2.thrift.port=1", false, false, "hive:1"},
	} {
		node, err := parseServerNode([]byte("hive.server2.thrift.bind.host=hive;hive.server2.transport.mode=" + c.mode + ";" + c.ports))
		require.NoError(t, err)
		target := (&Pool{url: URL{HTTP: c.wantHTTP}}).target(node)
		assert.Equal(t, []any{c.address, c.getHTTP}, []any{target.Address, target.HTTP}, "%+v", c)
	}
}

func TestOnlyTheActiveRecordCounts(t *testing.T) {
	got, err := parseActiveNode([]byte(activeRecord))
	require.NoError(t, err)
	assert.Equal(t, Endpoint{Address: "hive:10000", Authentication: "LDAP"}, got)
	_, err = parseActiveNode([]byte(strings.Replace(activeRecord, "active", "passive", 1)))
	assert.ErrorIs(t, err, errPassive)
}

func FuzzNodes(f *testing.F) {
	f.Add([]byte(activeRecord))
	for data := range nodes {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parse := range []func([]byte) (Endpoint, error){parseServerNode, parseActiveNode} {
			if server, err := parse(data); err == nil {
				addresses, err := ParseAddresses(server.Address, "")
				require.NoError(t, err)
				require.Equal(t, []string{server.Address}, addresses)
			}
		}
	})
}
