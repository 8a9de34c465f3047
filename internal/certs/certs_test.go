package certs_test

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"tiffin/internal/certs"
)

func TestAServerThatBeganWithPlainHTTPSpeaksTheHTTP2ThatItOffers(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// It is here for its certificate, and for a client that trusts it.
	lender := httptest.NewUnstartedServer(nil)
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(err)
	file := filepath.Join(t.TempDir(), "pair.pem")
	must(os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	config, err := certs.Watch(t.Context(), file, file)
	must(err)

	server := &http.Server{TLSConfig: config}
	defer server.Close()
	ask := func(scheme string, serve func(net.Listener) error) string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(err)
		go func() { _ = serve(listener) }() // until the server is closed
		resp, err := lender.Client().Get(scheme + listener.Addr().String())
		must(err)
		resp.Body.Close()
		return resp.Proto
	}
	ask("http://", server.Serve)
	if proto := ask("https://", func(l net.Listener) error { return server.ServeTLS(l, "", "") }); proto != "HTTP/2.0" {
		t.Errorf("it spoke %s", proto)
	}
}
