package e2e

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"tiffin/internal/need"
)

func TestMosquittosToolsWorkAtEveryVersionAndQoS(t *testing.T) {
	t.Parallel()
	pub, sub := need.Program(t, "mosquitto_pub"), need.Program(t, "mosquitto_sub")
	n := serve(t)
	host, port, _ := net.SplitHostPort(n.mqtt)
	for _, version := range []string{"mqttv31", "mqttv311", "mqttv5"} {
		for _, qos := range []string{"0", "1", "2"} {
			id := version + "-" + qos
			t.Run(id, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				command := func(program, token string, args ...string) *exec.Cmd {
					return exec.CommandContext(ctx, program, append([]string{"-h", host, "-p", port, "-V", version, "-q", qos, "-u", "anyone", "-P", token}, args...)...)
				}
				n.startShift(id)
				n.importOrder(id, "c1", id)
				watcher := command(sub, token("customer", "c1"), "-t", "orders/"+id, "-C", "2")
				out, err := watcher.StdoutPipe()
				must(t, err)
				must(t, watcher.Start())
				lines := bufio.NewScanner(out)
				if lines.Scan(); decode[update](t, lines.Bytes()).State != "ACCEPTED" {
					t.Errorf("the watcher began with %s", lines.Text())
				}
				f := at(0, 17.72)
				if said, err := command(pub, token("rider", id), "-t", "riders/"+id+"/fix", "-m", string(encode(f))).CombinedOutput(); err != nil || len(said) > 0 {
					t.Errorf("publishing: %v %s", err, said)
				}
				if lines.Scan(); decode[update](t, lines.Bytes()).fix != f {
					t.Errorf("the watcher went on with %s", lines.Text())
				}
				must(t, watcher.Wait())
			})
		}
	}
}

// A secureNode also listens with TLS, on a certificate that the test can replace.
type secureNode struct {
	*node
	mqtts, https, certFile, keyFile string
	trust                           *tls.Config
}

func serveSecurely(t *testing.T, flags ...string) *secureNode {
	dir := t.TempDir()
	s := &secureNode{mqtts: need.Address(t), https: need.Address(t), certFile: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem")}
	cert, key, trust := selfSigned(t)
	must(t, os.WriteFile(s.certFile, cert, 0o600))
	must(t, os.WriteFile(s.keyFile, key, 0o600))
	s.trust = trust
	s.node = serve(t, append(flags, "--mqtts", s.mqtts, "--https", s.https, "--tls-cert", s.certFile, "--tls-key", s.keyFile)...)
	return s
}

// selfSigned returns a new pair in PEM, and a configuration that trusts it alone.
func selfSigned(t *testing.T) (cert, key []byte, trust *tls.Config) {
	private := newECKey(t)
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	template.Subject.CommonName = rand.Text()
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	der, err = x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	trust = &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(cert)
	return cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), trust
}

// transports are the ways in other than plain TCP.
func (s *secureNode) transports() map[string]func(*testing.T) net.Conn {
	webSocket := func(url string) func(*testing.T) net.Conn {
		return func(t *testing.T) net.Conn {
			ws, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
				Subprotocols: []string{"mqtt"}, HTTPHeader: http.Header{"Origin": {"https://shop.example"}},
				HTTPClient: &http.Client{Transport: &http.Transport{TLSClientConfig: s.trust}},
			})
			if must(t, err); ws.Subprotocol() != "mqtt" {
				t.Errorf("the subprotocol is %q", ws.Subprotocol())
			}
			return websocket.NetConn(t.Context(), ws, websocket.MessageBinary)
		}
	}
	return map[string]func(*testing.T) net.Conn{
		"ws": webSocket("ws://" + s.http + "/mqtt"), "wss": webSocket("wss://" + s.https + "/mqtt"),
		"tls": func(t *testing.T) net.Conn {
			conn, err := tls.Dial("tcp", s.mqtts, &tls.Config{RootCAs: s.trust.RootCAs, NextProtos: []string{"mqtt"}})
			must(t, err)
			return conn
		},
	}
}

func TestPahoWorksOverTLSAndWebSocket(t *testing.T) {
	t.Parallel()
	s := serveSecurely(t)
	for id, dial := range s.transports() {
		t.Run(id, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			received := make(chan []byte, 16)
			connect := func(token string) *paho.Client {
				c := paho.NewClient(paho.ClientConfig{
					Conn: packets.NewThreadSafeConn(dial(t)), PacketTimeout: patience,
					OnPublishReceived: []func(paho.PublishReceived) (bool, error){
						func(p paho.PublishReceived) (bool, error) { received <- p.Packet.Payload; return true, nil },
					},
				})
				_, err := c.Connect(ctx, &paho.Connect{CleanStart: true, KeepAlive: 60, PasswordFlag: true, Password: []byte(token)})
				must(t, err)
				t.Cleanup(func() { _ = c.Disconnect(&paho.Disconnect{}) })
				return c
			}
			next := func() update {
				select {
				case payload := <-received:
					return decode[update](t, payload)
				case <-ctx.Done():
					t.Fatal("no update came")
					return update{}
				}
			}
			s.startShift(id)
			s.importOrder(id, "c1", id)
			_, err := connect(token("customer", "c1")).Subscribe(ctx, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: "orders/" + id, QoS: 1}}})
			if must(t, err); next().State != "ACCEPTED" {
				t.Error("the snapshot is not the order")
			}
			phone := connect(token("rider", id))
			for qos := range byte(3) {
				f := at(time.Duration(3-qos)*time.Second, 17.72)
				// The padding makes it more than a TLS record, and than a WebSocket library takes by default.
				_, err := phone.Publish(ctx, &paho.Publish{Topic: "riders/" + id + "/fix", QoS: qos, Payload: append(encode(f), strings.Repeat(" ", 100<<10)...)})
				must(t, err)
				if u := next(); u.fix != f {
					t.Errorf("at QoS %d came %+v", qos, u)
				}
			}
		})
	}
}

func TestLimitsAndTheDrainReachEveryTransport(t *testing.T) {
	t.Parallel()
	s := serveSecurely(t, "--drain-timeout", "10m")
	var staying []*client
	for _, dial := range s.transports() {
		greedy, stays := newClient(t, dial(t), 5), newClient(t, dial(t), 5)
		greedy.logIn(greedy.hello(agent, "", 0))
		stays.logIn(stays.hello(agent, "", 0))
		_, err := greedy.conn.Write([]byte{pPublish, 0xff, 0xff, 0xff, 0x7f})
		must(t, err)
		greedy.dismissed(rcTooLarge)
		staying = append(staying, stays)
	}
	if code := s.stop(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
	for _, c := range staying {
		c.dismissed(rcShuttingDown)
	}
}

func TestCertificatesAreRenewedWithoutARestart(t *testing.T) {
	t.Parallel()
	s := serveSecurely(t)
	open := newClient(t, s.transports()["tls"](t), 5)
	open.logIn(open.hello(agent, "", 0))
	served := func(trust *tls.Config) bool {
		for _, address := range []string{s.mqtts, s.https} {
			conn, err := tls.Dial("tcp", address, trust)
			if err != nil {
				return false
			}
			conn.Close()
		}
		return true
	}
	cert, key, renewed := selfSigned(t)
	must(t, os.WriteFile(s.certFile, cert, 0o600))
	eventually(t, "the broken pair is noticed", func() bool { return strings.Contains(s.log.String(), "keeping the TLS certificate") })
	if !served(s.trust) {
		t.Error("half a renewal put the old certificate out of use")
	}
	must(t, os.WriteFile(s.keyFile, key, 0o600))
	eventually(t, "the new certificate is served", func() bool { return served(renewed) })
	open.hearsNothing("a client from before the renewal")
}

func TestCurlTracksAnOrderWithNoHeaderButTheToken(t *testing.T) {
	t.Parallel()
	program, s := need.Program(t, "curl"), serveSecurely(t)
	curl := func(args ...string) []byte {
		t.Helper()
		out, err := exec.Command(program, append([]string{"-q", "-sS", "--fail-with-body", "--noproxy", "*", "--cacert", s.certFile}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("curl: %v %s", err, out)
		}
		return out
	}
	for id, base := range map[string]string{"plain": "http://" + s.http, "secure": "https://" + s.https} {
		send := func(method, path string, body any) []byte {
			t.Helper()
			return curl("-X", method, "-H", "Authorization: Bearer "+service, "-d", string(encode(body)), base+fmt.Sprintf(path, id))
		}
		f := at(0, 17.72)
		send("PUT", "/v1/riders/%s/shift", object{"on": true})
		o := decode[order](t, send("PUT", "/v1/orders/%s", orderBody("c1", id)))
		if out := send("POST", "/v1/riders/%s/fixes", f); !bytes.Contains(out, []byte(`"live"`)) {
			t.Errorf("the fix got %s", out)
		}
		if shown := decode[struct{ Position fix }](t, send("GET", "/v1/riders/%s", nil)); shown.Position != f || !strings.HasPrefix(o.TrackURL, "https://") {
			t.Errorf("the rider is at %+v, and the link is %s", shown, o.TrackURL)
		}
	}
}
