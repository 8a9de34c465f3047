// Package tiffin is the client for riders' and customers' phones. A [Rider] sends fixes and taps through an outbox on
// disk, and hears of offers and trips. A [Customer] watches orders. Both stay connected by themselves until closed.
//
// Every exported name binds to Java and Objective-C with gomobile, which is why times are epoch milliseconds and lists
// are a count and an index. All methods are safe for concurrent use. A listener is called in order, one call at a
// time, off the main thread, and may call any method.
package tiffin

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"tiffin/mobile-sdk-go/internal/clock"
	"tiffin/mobile-sdk-go/internal/link"
)

// Config says where the server is. Only URL is required.
type Config struct {
	// URL is the API, such as https://track.example.com. It also serves MQTT over WebSocket.
	URL string
	// MQTT is the MQTT port, such as tls://track.example.com:8883. If it is empty or blocked, WebSocket is used.
	MQTT string
	// CA holds certificate authorities in PEM, to be trusted instead of the system's.
	CA string
	// TrueTimes says that the times given to a Rider are not from the phone's clock, and must not be corrected.
	TrueTimes bool
	// CountVerdicts makes Rider.Verdicts work, for about 35 more bytes a message.
	CountVerdicts bool

	// In tests.
	dial  link.Dialer
	clock func() *clock.Clock
}

// A TokenSource gets tokens from the app's own backend.
type TokenSource interface {
	// Token is called before the first connection, and whenever the server has refused the last token, as it does once
	// that expires. It may block. After an error it is called again later.
	Token() (string, error)
}

// A Problem is something that the app should log or show.
type Problem struct {
	// Kind is "tap" (refused, and given up), "api" (a tap keeps failing, and is still being tried), "fix" (suspect or
	// refused), "outbox" (full, damaged or not saved) or "watch" (an order that is unknown or somebody else's).
	Kind string
	// Code is stable, such as not_allowed or off_shift. Detail is the cause in words.
	Code, Detail string
	// Order is the order that it is about, if any. Tap is pickup, deliver, start_shift or end_shift.
	Order, Tap string
}

func newLink(config *Config, tokens TokenSource) (*link.Link, error) {
	if config == nil || tokens == nil {
		return nil, errors.New("a Config and a TokenSource are required")
	}
	server, err := link.NewServer(config.URL, config.MQTT, config.CA, config.dial)
	newClock := config.clock
	if newClock == nil {
		newClock = clock.New
	}
	return &link.Link{Server: server, Clock: newClock(), Token: tokens.Token}, err
}

func checkID(of, id string) error {
	forbidden := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(" /+#", r) }
	if id == "" || !utf8.ValidString(id) || utf8.RuneCountInString(id) > 128 || strings.ContainsFunc(id, forbidden) {
		return fmt.Errorf("%s id must be 1 to 128 printable characters other than space, /, + and #", of)
	}
	return nil
}
