package backend

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
)

// The settings that HiveServer2 publishes.
const (
	nodeHost           = "hive.server2.thrift.bind.host"
	nodeURI            = "hive.server2.instance.uri"
	nodeTransport      = "hive.server2.transport.mode"
	nodePort           = "hive.server2.thrift.port"
	nodeHTTPPort       = "hive.server2.thrift.http.port"
	nodeHTTPPath       = "hive.server2.thrift.http.path"
	nodeTLS            = "hive.server2.use.SSL"
	nodeAuthentication = "hive.server2.authentication"
	nodePrincipal      = "hive.server2.authentication.kerberos.principal"
)

// An Endpoint is one server as ZooKeeper describes it. What the node does not say is left zero.
type Endpoint struct {
	// Address is HOST:PORT.
	Address string

	// HTTPAddress is a second port, of a server that takes both transports.
	HTTPAddress string

	HTTP     bool
	HTTPPath string
	TLS      bool
	// Authentication is HiveServer2's word: NONE, NOSASL, LDAP, KERBEROS and so on.
	Authentication string
	Principal      string
}

var errPassive = errors.New("a passive server")

// parseServerNode reads KEY=VALUE;KEY=VALUE, or the HOST:PORT of a server that does not publish its settings.
func parseServerNode(data []byte) (Endpoint, error) {
	if settings := maps.Collect(entries(string(data))); len(settings) > 0 {
		return describedEndpoint(settings)
	}
	host, port, _ := net.SplitHostPort(string(data)) // Both are empty on an error.
	address, err := joinAddress(host, port)
	return Endpoint{Address: address}, err
}

// parseActiveNode reads a Hadoop registry record, which has the settings among its own fields.
func parseActiveNode(data []byte) (Endpoint, error) {
	type role struct {
		API string `json:"api"`
	}
	var record struct {
		Internal []role `json:"internal"`
	}
	var fields map[string]any
	if err := cmp.Or(json.Unmarshal(data, &record), json.Unmarshal(data, &fields)); err != nil {
		return Endpoint{}, err
	}
	if !slices.Contains(record.Internal, role{API: "activeEndpoint"}) {
		return Endpoint{}, errPassive
	}
	settings := map[string]string{}
	for key, value := range fields {
		settings[key], _ = value.(string)
	}
	return describedEndpoint(settings)
}

func describedEndpoint(settings map[string]string) (Endpoint, error) {
	server := Endpoint{
		// The mode that a node names is the configured one, which the server's environment can override.
		HTTP:           settings[nodePort] == "",
		HTTPPath:       settings[nodeHTTPPath],
		TLS:            strings.EqualFold(settings[nodeTLS], "true"),
		Authentication: strings.ToUpper(settings[nodeAuthentication]),
		Principal:      settings[nodePrincipal],
	}
	var err error
	server.Address, err = joinAddress(settings[nodeHost], cmp.Or(settings[nodePort], settings[nodeHTTPPort]))
	if !server.HTTP {
		server.HTTPAddress, _ = joinAddress(settings[nodeHost], settings[nodeHTTPPort]) // It is empty on an error.
	}
	return server, err
}

// serverNode gives the start of a node's name, which is all that gohive reads, and its data, which is all that JDBC reads.
func serverNode(server Endpoint) (prefix string, data []byte, err error) {
	host, port, err := net.SplitHostPort(server.Address)
	if err != nil {
		return "", nil, err
	}
	prefix = "serverUri=" + server.Address + ";version=hivegate;sequence="
	var settings []string
	add := func(key, value string) {
		if value != "" {
			settings = append(settings, key+"="+value)
		}
	}
	add(nodeURI, server.Address)
	add(nodeHost, host)
	if server.HTTP {
		add(nodeTransport, "http")
		add(nodeHTTPPort, port)
		add(nodeHTTPPath, server.HTTPPath)
	} else {
		add(nodeTransport, "binary")
		add(nodePort, port)
	}
	add(nodeTLS, strconv.FormatBool(server.TLS))
	add(nodeAuthentication, server.Authentication)
	add(nodePrincipal, server.Principal)
	return prefix, []byte(strings.Join(settings, ";")), nil
}
