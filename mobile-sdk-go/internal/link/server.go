package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// A Dialer opens a TCP connection.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// A Server is where sessions go.
type Server struct {
	dial   Dialer
	api    string
	routes []route // the best first
	secure *tls.Config
	http   *http.Client
}

// A route is one way to speak MQTT to the server.
type route struct {
	name string
	dial func(context.Context) (*socket, error)
}

// NewServer checks the addresses. All but api may be empty.
func NewServer(api, mqtt, ca string, dial Dialer) (*Server, error) {
	base, err := url.Parse(strings.TrimSpace(api))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" || base.RawQuery != "" {
		return nil, fmt.Errorf("the server's URL must look like https://track.example.com, not %q", api)
	}
	if dial == nil {
		dial = (&net.Dialer{KeepAlive: -1}).DialContext // MQTT has its own, and each probe wakes the radio
	}
	s := &Server{
		dial: dial,
		api:  strings.TrimSuffix(base.String(), "/"),
		// Resuming spares each reconnection the certificates.
		secure: &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(2), DynamicRecordSizingDisabled: true},
	}
	if ca != "" {
		if s.secure.RootCAs = x509.NewCertPool(); !s.secure.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return nil, errors.New("the CA holds no certificate in PEM")
		}
	}
	s.http = &http.Client{
		// This is HTTP/1.1, in which a call that times out takes its dead connection with it.
		Transport: &http.Transport{
			DialContext: dial, TLSClientConfig: s.secure, TLSHandshakeTimeout: patience, IdleConnTimeout: 20 * time.Second, DisableCompression: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if mqtt = strings.TrimSpace(mqtt); mqtt != "" {
		direct, err := s.direct(mqtt, base.Scheme == "https")
		if err != nil {
			return nil, err
		}
		s.routes = append(s.routes, direct)
	}
	s.routes = append(s.routes, route{"websocket", s.dialWebSocket})
	return s, nil
}

// direct is the MQTT port. An address without a scheme is as secure as the API.
func (s *Server) direct(address string, secure bool) (route, error) {
	scheme, host, stated := strings.Cut(address, "://")
	if !stated {
		scheme, host = map[bool]string{false: "tcp", true: "tls"}[secure], address
	}
	port := map[string]string{"tcp": "1883", "mqtt": "1883", "tls": "8883", "mqtts": "8883", "ssl": "8883"}[scheme]
	u, err := url.Parse("//" + host)
	if err != nil || u.Hostname() == "" || port == "" {
		return route{}, fmt.Errorf("the MQTT address must look like tls://track.example.com:8883 or tcp://127.0.0.1:1883, not %q", address)
	}
	return route{"mqtt", func(ctx context.Context) (*socket, error) {
		conn, err := s.dial(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
		if err != nil {
			return nil, err
		}
		if port == "1883" {
			return newSocket(conn, conn.Close), nil
		}
		config := s.secure.Clone()
		config.ServerName = u.Hostname()
		secured := tls.Client(conn, config)
		if err := secured.HandshakeContext(ctx); err != nil {
			conn.Close()
			return nil, err
		}
		return newSocket(secured, conn.Close), nil
	}}, nil
}

func (s *Server) dialWebSocket(ctx context.Context) (*socket, error) {
	ws, _, err := websocket.Dial(ctx, s.api+"/mqtt", &websocket.DialOptions{HTTPClient: s.http, Subprotocols: []string{"mqtt"}}) //nolint:bodyclose // the body is the connection
	if err != nil {
		return nil, err
	}
	return newSocket(websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws.CloseNow), nil
}
