// Package certs serves a TLS certificate from files that may be replaced while the server runs.
package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"tiffin/internal/periodic"
)

// Watch returns a configuration with the certificate in the files, which it reads again every second until ctx ends.
// While they don't hold a matching pair, as half way through a renewal, the last good one stays in use.
func Watch(ctx context.Context, certFile, keyFile string) (*tls.Config, error) {
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return fmt.Errorf("loading the TLS certificate: %w", err)
		}
		if old := current.Swap(&pair); old != nil && !old.Leaf.Equal(pair.Leaf) {
			slog.Info("a new TLS certificate is in use", "expires", pair.Leaf.NotAfter)
		}
		return nil
	}
	if err := load(); err != nil {
		return nil, err
	}
	var last error
	go periodic.Run(ctx, time.Second, func() {
		err := load()
		if err != nil && last == nil {
			slog.Warn("keeping the TLS certificate in use", "error", err)
		}
		last = err
	})
	return &tls.Config{
		// Without h2 here, an http.Server that also has a plain listener may offer HTTP/2 and then not speak it.
		NextProtos:     []string{"h2", "http/1.1"},
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current.Load(), nil },
	}, nil
}
