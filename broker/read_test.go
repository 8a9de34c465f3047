package broker

import (
	"bytes"
	"encoding/base64"
	"flag"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"tiffin/internal/auth"
)

// An outcome is all that a connection's bytes led to.
type outcome struct {
	sent   []byte
	kept   []int64
	closed bool
}

// play feeds a new broker the stream, in reads whose sizes, less one, go round cuts. With no cuts it is one read.
func play(t rapid.TB, stream, cuts []byte) (o outcome) {
	b, stores := newRig(roomy)
	p := dial(b)
	for i := 0; len(stream) > 0; i++ {
		size := len(stream)
		if len(cuts) > 0 {
			size = min(size, 1+int(cuts[i%len(cuts)]))
		}
		p.send(stream[:size])
		stream = stream[size:]
	}
	o.sent, o.closed = p.take()
	o.kept = stores.appended()
	if p.handler.Closed(); len(b.sessions)+len(b.clients)+len(b.hub.subscriptions)+b.lobby.waiting.Len() > 0 {
		t.Fatalf("a closed connection left %d sessions, %d clients and %d topics", len(b.sessions), len(b.clients), len(b.hub.subscriptions))
	}
	for rest := o.sent; len(rest) > 0; {
		_, size, err := frame(rest)
		if err != nil || size == 0 || size > len(rest) {
			t.Fatalf("the server sent what is not a packet: %x", rest)
		}
		rest = rest[size:]
	}
	return o
}

// conversation is one of each packet that a client may send once it is connected.
func conversation(v speaker) [][]byte {
	return [][]byte{
		v.subscribe("orders/o1"), v.subscribe("riders/r1/inbox"), v.subscribe("#"),
		v.publish("riders/r1/fix", 0, 0, fixAged(3000), 0x23, 0, 1),
		v.publish("riders/r1/fix", 1, 1, "["+fixAged(2000)+string(bytes.Repeat([]byte(" "), 200))+"]"),
		v.publish("riders/r1/fix", 2, 2, fixAged(1000)), raw(0x62, u16(2)),
		v.publish("riders/r2/fix", 1, 3, fixAged(0)), v.publish("", 1, 4, fixAged(0), 0x23, 0, 1),
		v.publish("owntracks/r1/phone", 1, 5, string(make([]byte, roomy.PacketSize))),
		v.unsubscribe("orders/o1"), ping, raw(0xe0),
	}
}

// The tests here run on a clock that stands still, so that the same bytes always mean the same.

func TestHowBytesAreCutIntoReadsChangesNothing(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // the same cases on every run, unless others are asked for
	}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			v := speaker(rapid.IntRange(3, 5).Draw(t, "version"))
			stream := slices.Concat(
				v.connect(rapid.SampledFrom(auth.Roles).Draw(t, "role"), "r1", 0, time.Hour),
				slices.Concat(rapid.SliceOfN(rapid.SampledFrom(conversation(v)), 1, 20).Draw(t, "packets")...),
				rapid.SliceOfN(rapid.Byte(), 0, 8).Draw(t, "noise"),
			)
			whole, cut := play(t, stream, nil), play(t, stream, rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "cuts"))
			if !bytes.HasPrefix(whole.sent, []byte{0x20}) || !reflect.DeepEqual(whole, cut) {
				t.Fatalf("in one read %+v, and cut %+v", whole, cut)
			}
		})
	})
}

func TestWhatTheSpecificationsForbidEndsTheConnection(t *testing.T) {
	const v = speaker(5)
	hello := v.connect(auth.Agent, "a1", 0, time.Hour)
	options := func(first, second byte) []byte {
		return slices.Concat(hello, raw(0x82, u16(1), v.properties(), str("orders/o1"), []byte{first}, str("map/0/0/0"), []byte{second}))
	}
	if play(t, options(0x2e, 0x2e), nil).closed || play(t, raw(0x10, hello[3:]), nil).closed {
		t.Error("what is sound was refused")
	}
	for name, stream := range map[string][]byte{
		"a will's QoS with no will":     bytes.Replace(hello, []byte{5, 0xc2}, []byte{5, 0xca}, 1),
		"a user name that is not UTF-8": bytes.Replace(hello, str("u"), str("\xff"), 1),
		"a NUL in the user name":        bytes.Replace(hello, str("u"), str("\x00"), 1),
		"bytes after the password":      raw(0x10, hello[3:], []byte{0}),
		"a PUBREL of packet 0":          slices.Concat(hello, raw(0x62, u16(0))),
		"a long PUBREL in 3.1.1":        slices.Concat(speaker(4).connect(auth.Agent, "a1", 0, time.Hour), raw(0x62, u16(1), []byte{0})),
		"a PINGREQ with a body":         slices.Concat(hello, raw(0xc0, []byte{0})),
		"reserved options":              options(0x40, 0),
		"retain handling 3":             options(0, 0x30),
		"subscription identifier 0":     slices.Concat(hello, raw(0x82, u16(1), v.properties(0x0b, 0), str("orders/o1"), []byte{0})),
		"two identifiers":               slices.Concat(hello, raw(0x82, u16(1), v.properties(0x0b, 1, 0x0b, 2), str("orders/o1"), []byte{0})),
	} {
		if !play(t, stream, nil).closed {
			t.Errorf("%s was accepted", name)
		}
	}
}

// Each of a packet's filters is looked for among all the subscriptions, which can take long.
func TestUnsubscribingIsLeftOffTheLoopThatOthersShare(t *testing.T) {
	const v = speaker(5)
	b, _ := newRig(roomy)
	p := dial(b)
	defer p.handler.Closed()
	p.send(v.connect(auth.Agent, "a1", 0, time.Hour))
	if unfinished := p.handler.Feed(v.unsubscribe("orders/o1"), time.Now()); !unfinished {
		t.Error("it was done at once")
	}
}

func TestAClientThatIsReplacedWhileItLogsInGetsACodeThatACONNACKMayHave(t *testing.T) {
	if pk, ok := replaced.packet(5, false); !ok || pk.ReasonCode != 0x88 {
		t.Errorf("it gets %#x", pk.ReasonCode)
	}
}

func TestARefusalThatQuotesTheTokenFitsInAString(t *testing.T) {
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := part(`{"alg":"HS256"}`) + "." + part(`{"exp":"`+strings.Repeat("\x7f", 20_000)+`"}`) + ".x"
	limits := roomy
	limits.PacketSize = smallPacket
	b, _ := newRig(limits)
	p := dial(b)
	p.send(raw(0x10, str("MQTT"), []byte{5, 0x42}, u16(0), []byte{0}, str(""), str(token)))
	if got, _ := p.take(); len(got) > 1000 || !bytes.Contains(got, []byte(badToken.words)) {
		t.Errorf("it got %d bytes: %.100q", len(got), got)
	}
}

// FuzzSession feeds any bytes in any reads, after a login if the version is 3, 4 or 5.
func FuzzSession(f *testing.F) {
	for v := speaker(3); v <= 5; v++ {
		f.Add(byte(v), false, slices.Concat(conversation(v)...), []byte{0})
		f.Add(byte(0), false, v.connect(auth.Rider, "r1", 60, time.Hour), []byte{6})
		for _, packet := range conversation(v) {
			f.Add(byte(v), true, packet, []byte{2, 40})
		}
		// The clock in a test starts on 1 January 2000.
		f.Add(byte(v), false, append(v.subscribe("orders/o1"), v.publish("riders/r1/fix", 1, 1, `{"ts":946684799000,"lat":17.72,"lon":83.3}`)...), []byte{9})
	}
	f.Add(byte(5), false, raw(0x82, u16(1), []byte{0}, str("orders/o1")), []byte{0}) // no options byte: mochi panics
	f.Fuzz(func(t *testing.T, version byte, backend bool, stream, cuts []byte) {
		synctest.Test(t, func(t *testing.T) {
			if role := map[bool]auth.Role{false: auth.Rider, true: auth.Service}[backend]; version >= 3 && version <= 5 {
				stream = append(speaker(version).connect(role, "r1", 0, time.Hour), stream...)
			}
			if whole, cut := play(t, stream, nil), play(t, stream, cuts); !reflect.DeepEqual(whole, cut) {
				t.Fatalf("in one read %+v, and cut %+v", whole, cut)
			}
		})
	})
}
