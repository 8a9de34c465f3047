package devices

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"

	"github.com/skip2/go-qrcode"
)

// A Setup points one app at the server.
type Setup struct {
	App   string `json:"app" enum:"traccar,owntracks,owntracks-mqtt"`
	Title string `json:"title"`
	Steps string `json:"steps" doc:"What the rider does."`
	Link  string `json:"link"`
	QR    string `json:"qr" doc:"The link as a QR code: a data: URL of a PNG image."`
}

// Addresses are where phones reach the server.
type Addresses struct {
	HTTP string   // without a trailing slash
	MQTT *url.URL // tcp:// or tls://, with a port; nil if it is not known
}

// Local reports whether an address means this machine alone.
func Local(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || host == "localhost"
}

func (at Addresses) warning() string {
	base, _ := url.Parse(at.HTTP) // it was checked as a flag
	unreachable := func(u *url.URL) bool { return Local(u.Hostname()) || net.ParseIP(u.Hostname()).IsUnspecified() }
	switch {
	case unreachable(base):
		return "A phone cannot reach " + base.Host + ". Start the server with --public-url."
	case at.MQTT != nil && unreachable(at.MQTT):
		return "A phone cannot reach " + at.MQTT.Host + ". Correct --public-mqtt."
	case base.Scheme != "https" || at.MQTT != nil && at.MQTT.Scheme != "tls":
		return "Without TLS, the credential and the rider's positions travel unencrypted."
	}
	return ""
}

// interval is the seconds between fixes. Stock apps can't be told a rate.
const interval = 5

type object = map[string]any

func (at Addresses) setups(rider, credential string) ([]Setup, error) {
	const (
		inTraccar   = "In Traccar Client's settings, tap the QR code button and scan this. Then turn on continuous tracking."
		inOwnTracks = "In OwnTracks' settings, allow external configuration. Then scan this with the camera, and save."
	)
	user := userName(rider)
	setups := []Setup{
		{App: "traccar", Title: "Traccar Client", Steps: inTraccar, Link: traccarLink(at.HTTP+"/v1/osmand/"+credential, user)},
		{App: "owntracks", Title: "OwnTracks", Steps: inOwnTracks, Link: ownTracksLink(user, credential, object{"mode": 3, "url": at.HTTP + "/v1/owntracks"})},
	}
	if at.MQTT != nil {
		port, _ := strconv.Atoi(at.MQTT.Port())
		setups = append(setups, Setup{App: "owntracks-mqtt", Title: "OwnTracks over MQTT", Steps: inOwnTracks, Link: ownTracksLink(user, credential, object{
			"mode": 0, "host": at.MQTT.Hostname(), "port": port, "tls": at.MQTT.Scheme == "tls", "ws": false,
			"clientId": user, "mqttProtocolLevel": 4, "keepalive": 60, "sub": false,
		})})
	}
	for i := range setups {
		const pixelsPerModule = 4
		image, err := qrcode.Encode(setups[i].Link, qrcode.Low, -pixelsPerModule) // a screen is not smudged, and fewer modules scan better
		if err != nil {
			return nil, err
		}
		setups[i].QR = "data:image/png;base64," + base64.StdEncoding.EncodeToString(image)
	}
	return setups, nil
}

var plain = regexp.MustCompile(`^[\w.-]{1,23}$`)

// userName is for the app alone, which puts it unescaped into headers, topics and JSON. It differs between riders, since
// a new one is what makes OwnTracks on Android drop the last rider's queue.
func userName(rider string) string {
	if !plain.MatchString(rider) {
		rider, _ = digest(rider)
	}
	return rider
}

// traccarLink has no distance filter: with one, version 9 sends nothing while a rider waits, and they go stale.
// fastest_interval is version 9's too, and is 30 s unless it is set.
func traccarLink(server, user string) string {
	return "org.traccar.client://config?" + url.Values{
		"url": {server}, "id": {user}, "accuracy": {"high"}, "distance": {"0"}, "stop_detection": {"false"}, "buffer": {"true"},
		"interval": {strconv.Itoa(interval)}, "fastest_interval": {strconv.Itoa(interval - 1)},
	}.Encode()
}

func ownTracksLink(user, credential string, connection object) string {
	const moveMode = 2
	config := object{
		"_type": "configuration", "auth": true, "username": user, "password": credential, "deviceId": "phone",
		"monitoring": moveMode, "moveModeLocatorInterval": interval, "locatorInterval": interval, "locatorDisplacement": 50,
	}
	maps.Copy(config, connection)
	text, _ := json.Marshal(config) // of strings, numbers and booleans
	return "owntracks:///config?inline=" + url.QueryEscape(base64.StdEncoding.EncodeToString(text))
}
