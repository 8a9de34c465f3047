package e2e

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tiffin/internal/need"
)

func init() {
	moreRights = append(moreRights,
		right{"POST /v1/riders/{id}/devices", "", nil, 201, staff},
		right{"GET /v1/riders/{id}/devices", "", nil, 200, staff},
		right{"DELETE /v1/riders/{id}/devices", "", nil, 200, staff},
		right{"DELETE /v1/riders/{id}/devices/{device}", "", nil, 404, staff}, // see TestARevokedDevice...
	)
}

type device struct {
	ID, Name, Credential, Warning string
	RevokedAt                     int64 `json:"revoked_at"`
	Setups                        []struct{ App, Link, QR string }
}

func (n *node) enroll(rider string) device {
	n.t.Helper()
	return decode[device](n.t, n.call(agent, "POST", "/v1/riders/"+url.PathEscape(rider)+"/devices", object{"name": "old phone"}).body)
}

func TestADeviceSendsItsRidersFixesAndNothingElse(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	n.startShift("r2")
	n.importOrder("o1", "c1", "r1")
	credential := n.enroll("r1").Credential
	phone := n.connect(credential)
	if own, other := phone.publish("riders/r1/fix", at(time.Minute, 17.72)), phone.publish("riders/r2/fix", at(0, 17.72)); own != 0 || other != rcNotAuthorized {
		t.Errorf("PUBACK %#x for its own rider, and %#x for another", own, other)
	}
	if codes := phone.subscribe("riders/r1/inbox", "orders/o1", "map/0/0/0"); bytes.Count(codes, []byte{rcNotAuthorized}) != 3 {
		t.Errorf("SUBACK %x", codes)
	}
	n.call(credential, "POST", "/v1/riders/r1/fixes", at(0, 17.72))
	n.try(credential, "POST", "/v1/riders/r2/fixes", at(0, 17.72)).refusal(t, http.StatusForbidden, "forbidden")
	if own, other := n.history("r1"), n.history("r2"); len(own) != 2 || len(other) != 0 {
		t.Errorf("its rider has %v, and the other %v", own, other)
	}
	refused := 0
	for path, methods := range decode[struct {
		Paths map[string]map[string]struct{ Security []any }
	}](t, n.call("", "GET", "/openapi.json", nil).body).Paths {
		for method, op := range methods {
			if op.Security != nil && path != "/v1/riders/{id}/fixes" {
				n.try(credential, strings.ToUpper(method), strings.ReplaceAll(path, "{id}", "r1"), nil).refusal(t, http.StatusForbidden, "forbidden")
				refused++
			}
		}
	}
	if refused < 15 {
		t.Errorf("only %d routes were tried", refused)
	}
	for _, forged := range []string{credential + "A", credential[:len(credential)-1], "tfd1_", token("device", "r1")} {
		n.try(forged, "POST", "/v1/riders/r1/fixes", at(0, 17.72)).refusal(t, http.StatusUnauthorized, "unauthorized")
		if code := n.knock(5, forged); code != rcBadPassword {
			t.Errorf("CONNACK %#x for %q", code, forged)
		}
	}
	n.try(agent, "POST", "/v1/riders/r1/devices", object{"name": "\x00\x1b[2J"}).refusal(t, http.StatusUnprocessableEntity, "invalid")

	n.call("", "GET", "/v1/osmand/"+credential, nil)
	n.try("", "PUT", "/v1/osmand/"+credential, nil).refusal(t, http.StatusMethodNotAllowed, "method_not_allowed")
	places := map[string][]byte{"the log": []byte(n.log.String())}
	for _, path := range []string{"/metrics", "/v1/audit", "/v1/riders/r1/devices", "/v1/riders/r1/diagnosis"} {
		places[path] = n.call(agent, "GET", path, nil).body
	}
	must(t, filepath.WalkDir(n.data, func(path string, _ fs.DirEntry, _ error) error {
		places[path], _ = os.ReadFile(path)
		return nil
	}))
	for name, content := range places {
		if bytes.Contains(content, []byte(credential[len("tfd1_"):])) {
			t.Errorf("%s holds the credential", name)
		}
	}
}

func TestARevokedDeviceIsCutOffOnEveryNodeAndStaysSo(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.watchers.startShift("r1")
		lost, kept, others := d.watchers.enroll("r1"), d.watchers.enroll("r1"), d.watchers.enroll("r2")
		thief, phone := d.riders.connectAs(5, lost.Credential, "r1"), d.riders.connectAs(5, kept.Credential, "r1")
		thief.publish("riders/r1/fix", at(time.Minute, 17.72))
		path := "/v1/riders/r1/devices/" + lost.ID
		d.watchers.try(token("rider", "r1"), "DELETE", path, nil).refusal(t, http.StatusForbidden, "forbidden")
		d.watchers.try(agent, "DELETE", "/v1/riders/r1/devices/"+others.ID, nil).refusal(t, http.StatusNotFound, "not_found")

		if d.riders != d.watchers { // it can learn nothing until the fix is there to be read
			must(t, d.riders.cmd.Process.Signal(syscall.SIGSTOP))
		}
		revoked := decode[device](t, d.watchers.call(agent, "DELETE", path, nil).body)
		_ = thief.write(thief.message("riders/r1/fix", 1, at(time.Second, 17.72)))
		must(t, d.riders.cmd.Process.Signal(syscall.SIGCONT))
		if last := thief.closed(); slices.ContainsFunc(last, func(p packet) bool { return p.head == pPuback }) {
			t.Errorf("the revoked device got %v", last)
		}
		d.riders.try("", "GET", "/v1/osmand/"+lost.Credential+"?lat=17.72&lon=83.3", nil).refusal(t, http.StatusUnauthorized, "unauthorized")
		if why := d.watchers.call(agent, "GET", "/v1/riders/r1/diagnosis", nil).body; !bytes.Contains(why, []byte("has been revoked")) {
			t.Errorf("the diagnosis is %s", why)
		}
		phone.publish("riders/r1/fix", at(0, 17.72))
		if h := d.watchers.awaitHistory("r1", 2); len(h) != 2 {
			t.Errorf("history holds %+v", h)
		}

		d.watchers.call(agent, "DELETE", "/v1/riders/r1/devices", nil)
		phone.dismissed(rcNotAuthorized)
		listed := decode[struct{ Devices []device }](t, d.riders.call(agent, "GET", "/v1/riders/r1/devices", nil).body).Devices
		if len(listed) != 2 || revoked.RevokedAt == 0 || revoked.Name != "old phone" ||
			!slices.ContainsFunc(listed, func(d device) bool { return reflect.DeepEqual(d, revoked) }) {
			t.Errorf("%+v was revoked, and the list is %+v", revoked, listed)
		}
		d.restart()
		for credential, want := range map[string]byte{lost.Credential: rcNotAuthorized, kept.Credential: rcNotAuthorized, others.Credential: 0} {
			if code := d.riders.knock(5, credential); code != want {
				t.Errorf("after a restart, CONNACK %#x and not %#x", code, want)
			}
		}
	})
}

func TestARequestThatWasBegunBeforeARevocationIsNotTakenAfterIt(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	for _, padding := range []int{0, 100 << 10} {
		for path, body := range map[string]string{"/v1/owntracks": filled(ownTracksFix, "", ago(0)), "/v1/riders/r1/fixes": string(encode(at(0, 17.72)))} {
			credential := n.enroll("r1").Credential
			conn, err := net.Dial("tcp", n.http)
			must(t, err)
			t.Cleanup(func() { conn.Close() })
			must(t, conn.SetDeadline(time.Now().Add(patience)))
			answers := bufio.NewReader(conn)
			send := func(want int, text string) {
				t.Helper()
				_, err := io.WriteString(conn, text)
				must(t, err)
				resp, err := http.ReadResponse(answers, nil)
				must(t, err)
				defer resp.Body.Close()
				if resp.StatusCode != want {
					t.Errorf("%s got %s", path, resp.Status)
				}
			}
			send(http.StatusContinue, fmt.Sprintf("POST %s HTTP/1.1\r\nHost: tiffin\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n%s",
				path, credential, padding+len(body), strings.Repeat(" ", padding)))
			n.call(agent, "DELETE", "/v1/riders/r1/devices/"+credential, nil) // as one would for a link that leaked
			send(http.StatusUnauthorized, body)
		}
	}
	if h, trail := n.history("r1"), n.call(agent, "GET", "/v1/audit", nil).body; len(h) > 0 || bytes.Contains(trail, []byte("tfd1_")) || !bytes.Contains(trail, []byte("revoke-device")) {
		t.Errorf("history holds %v, and the audit trail %s", h, trail)
	}
}

// scan reads a QR code as a phone would, with another program.
func scan(t *testing.T, image []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "qr.png")
	must(t, os.WriteFile(file, image, 0o600))
	text, err := exec.Command(need.Program(t, "zbarimg"), "--quiet", "--raw", "--nodbus", "-Sdisable", "-Sqrcode.enable", file).Output()
	must(t, err)
	return strings.TrimSuffix(string(text), "\n")
}

// settings are what an app takes from a link.
func settings(t *testing.T, link string) object {
	t.Helper()
	u, err := url.Parse(link)
	must(t, err)
	if strings.HasPrefix(link, "owntracks:///config?") {
		text, err := base64.StdEncoding.DecodeString(u.Query().Get("inline"))
		must(t, err)
		return decode[object](t, text)
	} else if !strings.HasPrefix(link, "org.traccar.client://config?") {
		t.Fatalf("no app opens %s", link)
	}
	all := object{}
	for key := range u.Query() {
		all[key] = u.Query().Get(key)
	}
	return all
}

func TestEachQRCodeSetsItsAppUp(t *testing.T) {
	t.Parallel()
	n := serve(t, "--public-url", "https://gw.example/tiffin/", "--public-mqtt", "tls://mqtt.example:8883")
	for rider, user := range map[string]string{"r42": "^r42$", `a:"%d&?` + strings.Repeat("𝄞", 120): "^[0-9a-f]{16}$"} {
		d := n.enroll(rider)
		want := map[string]object{
			"traccar": {
				"url": "https://gw.example/tiffin/v1/osmand/" + d.Credential, "interval": "5", "fastest_interval": "4",
				"distance": "0", "accuracy": "high", "stop_detection": "false",
			},
			"owntracks": {"_type": "configuration", "mode": 3.0, "url": "https://gw.example/tiffin/v1/owntracks", "auth": true, "password": d.Credential, "monitoring": 2.0},
			"owntracks-mqtt": {
				"_type": "configuration", "mode": 0.0, "host": "mqtt.example", "port": 8883.0, "tls": true, "auth": true, "password": d.Credential,
				"monitoring": 2.0, "keepalive": 60.0,
			},
		}
		if len(d.Setups) != len(want) || d.Warning != "" {
			t.Fatalf("got %+v", d)
		}
		for _, setup := range d.Setups {
			image, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(setup.QR, "data:image/png;base64,"))
			if must(t, err); scan(t, image) != setup.Link {
				t.Errorf("the QR code of %s is not its link", setup.App)
			}
			got := settings(t, setup.Link)
			for key, value := range want[setup.App] {
				if got[key] != value {
					t.Errorf("%s is set up with %s %v, not %v", setup.App, key, got[key], value)
				}
			}
			name, _ := got["username"].(string)
			if id, _ := got["id"].(string); !regexp.MustCompile(user).MatchString(name + id) {
				t.Errorf("%s calls the rider %q", setup.App, name+id)
			}
		}
	}
}

// photograph draws the white-on-black lines of a terminal, which has two rows of blocks in each.
func photograph(screen string) []byte {
	const scale = 4
	lines := regexp.MustCompile("\x1b\\[97;40m(.*)\x1b\\[0m").FindAllStringSubmatch(screen, -1)
	picture := image.NewGray(image.Rect(0, 0, 2*scale*len(lines), 2*scale*len(lines)))
	for y := range picture.Rect.Dy() {
		for x, block := range []rune(lines[y/scale/2][1]) {
			for i := 0; i < scale && (block == '█' || block == []rune("▀▄")[y/scale%2]); i++ {
				picture.Set(x*scale+i, y, color.White)
			}
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture)
	return file.Bytes()
}

func TestEnrollPrintsACodeThatWorksUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	enroll := func(at *node, args ...string) (string, error) {
		cmd := exec.Command(binary, append([]string{"enroll", "--http", at.http, "--id", "r1"}, args...)...)
		cmd.Env = []string{"TIFFIN_SECRET=" + secret, "GORACE=atexit_sleep_ms=0"}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	links := map[string]string{}
	for _, app := range []string{"traccar", "owntracks", "owntracks-mqtt"} {
		screen, err := enroll(n, "--app", app, "--name", "spare "+app)
		if err != nil {
			t.Fatal(screen)
		}
		if links[app] = scan(t, photograph(screen)); !strings.Contains(screen, "\n"+links[app]+"\n") || !strings.Contains(screen, "--public-url") {
			t.Errorf("the code holds %s, under\n%s", links[app], screen)
		}
	}
	report := strings.TrimPrefix(settings(t, links["traccar"])["url"].(string), "http://"+n.http)
	n.call("", "POST", report, "id=r1&lat=17.72&lon=83.3")
	if mqtt := settings(t, links["owntracks-mqtt"]); !n.rider("r1").Fresh || mqtt["host"].(string)+":"+string(encode(mqtt["port"])) != n.mqtt {
		t.Errorf("the rider is %+v, and OwnTracks is set up with %v", n.rider("r1"), mqtt)
	}
	list, _ := enroll(n, "--list")
	id := regexp.MustCompile(`(?m)^(\w+) .* - +spare traccar$`).FindStringSubmatch(list)
	if id == nil {
		t.Fatalf("the list is\n%s", list)
	}
	for _, wrong := range []string{"", "nosuchdevice"} {
		if out, err := enroll(n, "--revoke", wrong); err == nil {
			t.Errorf("--revoke %q printed %s", wrong, out)
		}
	}
	if out, err := enroll(n, "--revoke", "all", "--id", "mistyped"); err == nil || !strings.Contains(out, "nothing was revoked") {
		t.Errorf("for a rider with no devices: %v\n%s", err, out)
	}
	for _, c := range []struct {
		revoke string
		left   int
	}{{id[1], 2}, {"all", 0}} {
		if list, err := enroll(n, "--revoke", c.revoke); err != nil || strings.Count(list, " - ") != c.left {
			t.Errorf("after --revoke %s: %v\n%s", c.revoke, err, list)
		}
		n.try("", "POST", report, "id=r1&lat=17.72&lon=83.3").refusal(t, http.StatusUnauthorized, "unauthorized")
	}

	for _, public := range []string{"https://gw.example", "http://gw.example"} { // MQTT is plain, and on loopback
		if out, err := enroll(serve(t, "--public-url", public), "--app", "owntracks-mqtt"); err == nil || !strings.Contains(out, "--public-mqtt") {
			t.Errorf("behind %s: %v\n%s", public, err, out)
		}
	}
}
