//go:build linux

package bench

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkHTTP(b *testing.B) {
	forBothSizes(b, func(b *testing.B, w workload, server *preparedServer) {
		address := server.listenHTTP(b)
		w.transport = overHTTP
		w.compare(b, server, direct(address), haproxy{proxy: "mode http"}.start(b, address),
			hivegate(b, "jdbc:hive2://"+address+"/;transportMode=http"))
	})
}

// Without SASL's frames, the gateway must find the end of a reply by walking through its rows.
func BenchmarkNoSASL(b *testing.B) {
	forBothSizes(b, func(b *testing.B, w workload, server *preparedServer) {
		address := server.listenWith(b, server.serveBare)
		w.transport = withoutSASL(server)
		w.compare(b, server, direct(address), stockHAProxy(b, address), hivegate(b, "jdbc:hive2://"+address+"/;auth=noSasl"))
	})
}

// The hop ends the client's TLS.
func BenchmarkTLS(b *testing.B) {
	file, trusting := borrowCertificate(b)
	forBothSizes(b, func(b *testing.B, w workload, server *preparedServer) {
		address := server.listen(b)
		w.transport = overTLS(trusting)
		w.compare(b, server, haproxy{bind: "ssl crt " + file}.start(b, address), hivegate(b, address, "--tls-cert="+file, "--tls-key="+file))
	})
}

// borrowCertificate saves that of package httptest, with its key.
func borrowCertificate(b *testing.B) (file string, trusting *tls.Config) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(b, err)
	file = filepath.Join(b.TempDir(), "both.pem")
	require.NoError(b, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	trusting = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	trusting.RootCAs.AddCert(server.Certificate())
	return file, trusting
}

// BenchmarkFeatures shows what each costs a statement that succeeds.
func BenchmarkFeatures(b *testing.B) {
	server := newPreparedServer(b, smallStatements.rows)
	address := server.listen(b)
	hops := []hop{
		hivegate(b, address),
		hivegate(b, address, "--policies="+manyPolicies(b, 1000)).named("1,000 policies"),
		withFixes(b, address, 100_000).named("100,000 fixes"),
	}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	b.Cleanup(collector.Close)
	b.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	smallStatements.compare(b, server, append(hops, hivegate(b, address).named("tracing"))...)
}
