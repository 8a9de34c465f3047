package socket

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"tiffin/internal/need"
)

func TestAHandshakesTimeCountsFromItsTurn(t *testing.T) {
	pair, err := tls.LoadX509KeyPair(need.Certificate(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func(all chan struct{}) { turns = all }(turns)
	synctest.Test(t, func(t *testing.T) {
		const within, wait = 10 * time.Second, time.Minute
		turns = make(chan struct{}, 1)
		turns <- struct{}{}
		time.AfterFunc(wait, func() { <-turns })
		config := &tls.Config{Certificates: []tls.Certificate{pair}}
		TakeTurns(config, within)

		ours, theirs := net.Pipe()
		defer ours.Close()
		go func() { _, _ = io.Copy(io.Discard, tls.Client(theirs, &tls.Config{InsecureSkipVerify: true})) }()
		began, server := time.Now(), tls.Server(ours, config)
		if err := errors.Join(ours.SetDeadline(began.Add(within)), server.Handshake()); err != nil {
			t.Fatal(err)
		}
		if _, err := server.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(began) != wait+within {
			t.Errorf("a silent client's time ended after %v, with %v", time.Since(began), err)
		}
	})
}
