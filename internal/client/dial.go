package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/coder/websocket"
)

// An Endpoint is where MQTT is served.
type Endpoint struct{ url url.URL }

// UnmarshalText reads a tcp, tls, ws or wss URL. A bare host:port means tcp.
func (e *Endpoint) UnmarshalText(text []byte) error {
	address := string(text)
	if !strings.Contains(address, "://") {
		address = "tcp://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return errEndpoint
	}
	switch u.Scheme {
	case "tcp":
		u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "1883"))
	case "tls":
		u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "8883"))
	case "ws", "wss":
		u.Path = cmp.Or(u.Path, "/mqtt")
	default:
		return errEndpoint
	}
	e.url = *u
	return nil
}

var errEndpoint = errors.New("it must be HOST:PORT, or a URL that starts with tcp://, tls://, ws:// or wss://")

func (e Endpoint) String() string { return e.url.Redacted() }

func (c *Client) dial(ctx context.Context, e Endpoint) (net.Conn, error) {
	switch e.url.Scheme {
	case "tcp":
		return new(net.Dialer).DialContext(ctx, "tcp", e.url.Host)
	case "tls":
		return (&tls.Dialer{Config: c.secure}).DialContext(ctx, "tcp", e.url.Host)
	}
	ws, _, err := websocket.Dial(ctx, e.url.String(), &websocket.DialOptions{HTTPClient: c.http, Subprotocols: []string{"mqtt"}}) //nolint:bodyclose // the body is the connection
	if err != nil {
		return nil, err
	}
	return websocket.NetConn(context.Background(), ws, websocket.MessageBinary), nil
}
