package devices

import (
	"net/url"
	"strings"
	"testing"
)

func TestAWarningNamesTheAddressThatAPhoneCannotUse(t *testing.T) {
	for _, c := range []struct{ http, mqtt, want string }{
		{"https://gw.example", "tls://gw.example:8883", ""},
		{"https://gw.example", "tcp://gw.example:1883", "Without TLS"},
		{"https://gw.example", "tls://localhost:8883", "cannot reach localhost:8883"},
		{"http://[::]:8080", "tcp://[::]:1883", "cannot reach [::]:8080"},
	} {
		mqtt, err := url.Parse(c.mqtt)
		must(t, err)
		if got := (Addresses{c.http, mqtt}).warning(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
