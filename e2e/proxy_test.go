package e2e

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"tiffin/internal/need"
)

func (n *node) addressOf(rider string) string {
	n.t.Helper()
	return decode[struct{ Address string }](n.t, n.call(agent, "GET", "/v1/riders/"+rider+"/diagnosis", nil).body).Address
}

func dialFrom(t *testing.T, ip, address string) (conn net.Conn) {
	t.Helper()
	probe, err := net.Listen("tcp", ip+":0")
	if err != nil {
		need.Missing(t, "%s is not an address of this machine", ip)
	}
	probe.Close()
	eventually(t, address+" listens", func() bool {
		conn, err = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(ip)}}).Dial("tcp", address)
		return err == nil
	})
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestBehindHAProxyTheServerKnowsEachClientsOwnAddress(t *testing.T) {
	t.Parallel()
	haproxy, config, secure := need.Program(t, "haproxy"), "defaults\n timeout connect 30s\n timeout client 1m\n timeout server 1m\n", need.Address(t)
	cert, key := need.Certificate(t)
	n := serve(t, "--proxy-from", "127.0.0.2/32", "--mqtts", secure, "--tls-cert", cert, "--tls-key", key)
	front := map[string]string{}
	for name, back := range map[string]string{"v1": n.mqtt + " send-proxy", "v2": n.mqtt + " send-proxy-v2", "tls": secure + " send-proxy-v2", "http": n.http + " send-proxy"} {
		front[name] = need.Address(t)
		config += fmt.Sprintf("listen %s\n bind %s\n server tiffin %s source 127.0.0.2\n", name, front[name], back)
	}
	path := filepath.Join(t.TempDir(), "haproxy.cfg")
	must(t, os.WriteFile(path, []byte(config), 0o600))
	balancer := exec.CommandContext(t.Context(), haproxy, "-db", "-f", path)
	must(t, balancer.Start())
	t.Cleanup(func() { _ = balancer.Wait() })

	for _, name := range []string{"v1", "v2", "tls"} {
		conn := dialFrom(t, "127.0.0.9", front[name])
		if name == "tls" {
			conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
		}
		c := newClient(t, conn, 4)
		if code := c.logIn(c.hello(token("rider", name), "", 0)); code != 0 || n.addressOf(name) != "127.0.0.9" {
			t.Errorf("over %s: CONNACK %d, from %q", name, code, n.addressOf(name))
		}
	}
	conn := dialFrom(t, "127.0.0.9", front["http"])
	fmt.Fprint(conn, "GET /healthz HTTP/1.0\r\n\r\n")
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	if resp.Body.Close(); resp.StatusCode != http.StatusOK {
		t.Errorf("HTTP got %s", resp.Status)
	}
}

func TestOnlyABalancerMaySendAPROXYHeaderAndItMust(t *testing.T) {
	t.Parallel()
	n := serve(t, "--proxy-from", "127.0.0.2/32")
	header := []byte("PROXY TCP4 192.0.2.7 192.0.2.1 50000 1883\r\n")
	try := func(from string, header []byte) *client {
		c := newClient(t, dialFrom(t, from, n.mqtt), 4)
		_, err := c.conn.Write(slices.Concat(header, c.hello(token("rider", "r1"), "", 0).bytes())) // in one segment
		must(t, err)
		return c
	}
	if try("127.0.0.2", header).await(pConnack); n.addressOf("r1") != "192.0.2.7" {
		t.Errorf("a balancer's client is at %q", n.addressOf("r1"))
	}
	if got := slices.Concat(try("127.0.0.3", header).closed(), try("127.0.0.2", nil).closed()); len(got) > 0 {
		t.Errorf("a stranger with a header, or a balancer without, got %v", got)
	}
}
