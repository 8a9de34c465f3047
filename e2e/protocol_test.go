package e2e

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestAcknowledgementsKeepTheOrderOfTheirMessages(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	phone := n.connect(token("rider", "r1"))
	// A sound fix waits for the disk, and the others could be answered at once.
	var sent []packet
	for i, f := 0, at(time.Minute, 17.72); i < 100; i++ {
		f.TS += 100
		sent = append(sent, phone.message("riders/r1/fix", 1, f), phone.message("riders/r1/fix", 2, "not JSON"), phone.message("riders/r2/fix", 1, f))
	}
	phone.send(sent...)
	for i := range sent {
		if ack := phone.await([]byte{pPuback, pPubrec, pPuback}[i%3]); !bytes.HasPrefix(ack.body, u16(uint16(i+1))) {
			t.Fatalf("acknowledgement %d is %x", i+1, ack.body)
		}
	}
}

func TestAFixAtQoS2IsKeptOnceHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	for i, version := range []byte{3, 4, 5} {
		phone := n.connectAs(version, token("rider", "r1"), "phone")
		message := phone.message("riders/r1/fix", 2, at(time.Duration(3-i)*time.Minute, 17.72))
		phone.send(message)
		phone.await(pPubrec)

		phone = n.connectAs(version, token("rider", "r1"), "phone")
		message.head |= 0x08
		release := build(pPubrel, u16(1))
		if version == 3 {
			release.head |= 0x08 // only MQTT 3.1 marks this one as a repeat
		}
		phone.send(message)
		received := phone.await(pPubrec)
		phone.send(release)
		if complete := phone.await(pPubcomp); !bytes.Equal(received.body, u16(1)) || !bytes.Equal(complete.body, u16(1)) {
			t.Errorf("MQTT level %d: PUBREC %x, PUBCOMP %x", version, received.body, complete.body)
		}
	}
	eventually(t, "history holds each fix once", func() bool { return len(n.history("r1")) == 3 })
}

func TestWhatAnMQTT5ClientAsksForIsHonoured(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	n.importOrder("o1", "c1", "r1")
	ask := func(bearer string, properties ...byte) *client {
		t.Helper()
		c := n.dial(5)
		if code := c.logIn(c.hello(bearer, "asks", 0, properties...)); code != 0 {
			t.Fatalf("CONNACK %#x for the properties %x", code, properties)
		}
		return c
	}
	f := at(time.Minute, 17.72)
	advance := func() fix { f.TS += 1000; n.post("r1", f); return f }

	t.Log("Receive Maximum 1 stalls nothing")
	watcher := ask(agent, 0x21, 0, 1)
	watcher.subscribe("orders/o1")
	for range 3 {
		watcher.sees(advance())
	}

	t.Log("unsubscribing stops the messages")
	watcher.send(build(pUnsubscribe, u16(9), watcher.properties(), str("orders/o1"), str("orders/o2")))
	if body := watcher.await(pUnsuback).body; !bytes.Equal(body, []byte{0, 9, 0, 0, 0x11}) {
		t.Errorf("UNSUBACK %x", body)
	}
	advance()
	watcher.hearsNothing("a client that unsubscribed")

	t.Log("messages carry the Subscription Identifier")
	watcher.send(build(pSubscribe, u16(2), watcher.properties(0x0b, 42), str("orders/o1"), []byte{0}))
	watcher.await(pSuback)
	if body := watcher.await(pPublish).body; !bytes.HasPrefix(body, append(str("orders/o1"), 2, 0x0b, 42)) {
		t.Errorf("PUBLISH %q", body)
	}

	t.Log("a PUBACK gives the reason for a refusal unless told not to, and echoes no property")
	for wanted := range byte(2) {
		phone := ask(token("rider", "r1"), 0x17, wanted)
		phone.send(phone.message("riders/r1/fix", 1, "not JSON", slices.Concat([]byte{0x26}, str("echo"), str("echo"))...))
		if body := phone.await(pPuback).body; bytes.Contains(body, []byte("echo")) || (len(body) > 2) != (wanted == 1) {
			t.Errorf("with Request Problem Information %d, PUBACK %q", wanted, body)
		}
	}

	t.Log("nothing is over Maximum Packet Size, and that costs no acknowledgement")
	for size := byte(24); size < 128; size++ {
		phone := ask(token("rider", "r1"), 0x27, 0, 0, 0, size)
		phone.send(phone.message("orders/o1", 1, f))
		if ack := phone.await(pPuback); len(ack.bytes()) > int(size) || ack.body[2] != rcNotAuthorized {
			t.Fatalf("within %d bytes, PUBACK %q", size, ack.body)
		}
	}
	watcher = ask(agent, 0x27, 0, 0, 0, 128)
	watcher.subscribe("orders/o1")
	if seen := watcher.rest(); len(seen) != 1 || seen[0].Type != "position" {
		t.Errorf("a watcher with room for a position but not for a state saw %+v", seen)
	}
}

// userProperty is "" if the packet has none of that name.
func (p packet) userProperty(key string) string {
	_, rest, found := bytes.Cut(p.body, append([]byte{0x26}, str(key)...))
	if !found {
		return ""
	}
	return string(rest[2 : 2+int(rest[0])<<8+int(rest[1])])
}

func TestAPublishThatAsksIsToldItsVerdicts(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	asks := slices.Concat([]byte{0x26}, str("verdicts"), str(""))
	phone, f := n.connect(token("rider", "r1")), at(0, 17.72)
	for _, c := range []struct {
		topic   string
		payload any
		want    string
	}{
		{"riders/r1/fix", f, `{"live":1}`},
		{
			"riders/r1/fix",
			[]fix{at(time.Minute, 17.72), f, at(2*time.Minute, 17.72), at(time.Second, 19), at(-time.Hour, 17.72)},
			`{"late":2,"duplicate":1,"suspect too_fast":1,"refused future":1}`,
		},
		{"riders/r1/fix", "[]", `{}`},
		{"riders/r1/fix", "{", `{"refused not_json":1}`},
		{"riders/r2/fix", f, `{"refused wrong_topic":1}`},
	} {
		phone.send(phone.message(c.topic, 1, c.payload, asks...))
		if got := phone.await(pPuback).userProperty("verdicts"); got != c.want {
			t.Errorf("got %s, not %s", got, c.want)
		}
	}
	phone.send(phone.message("riders/r1/fix", 1, f))
	if ack := phone.await(pPuback); len(ack.body) != 2 {
		t.Errorf("a PUBLISH that did not ask got %q", ack.body)
	}

	small := n.dial(5)
	small.logIn(small.hello(token("rider", "r1"), "small", 0, 0x27, 0, 0, 0, 48))
	small.send(small.message("riders/r1/fix", 1, []fix{f, at(-time.Hour, 17.72), at(time.Hour, 86)}, asks...))
	if ack := small.await(pPuback); len(ack.bytes()) > 48 {
		t.Errorf("within 48 bytes, PUBACK %q", ack.body)
	}
}

func TestCONNACKTellsTheServersTime(t *testing.T) {
	t.Parallel()
	phone := serve(t).dial(5)
	before := ago(0)
	phone.send(phone.hello(token("rider", "r1"), "phone", 0))
	told := phone.await(pConnack).userProperty("time")
	if ms, err := strconv.ParseInt(told, 10, 64); err != nil || ms < before || ms > ago(0) {
		t.Errorf("the time was %q, soon after %d", told, before)
	}
}

func TestABrokenPacketEndsOnlyItsOwnConnection(t *testing.T) {
	t.Parallel()
	n := serve(t, "--max-packet", "4096")
	n.startShift("r1")
	bystander := n.connect(token("rider", "r1"))
	v5, none := &client{version: 5}, []byte{0}
	for name, c := range map[string]struct {
		bytes []byte
		code  byte
	}{
		"a length of five bytes":           {[]byte{pPublish, 0xff, 0xff, 0xff, 0xff, 1}, rcMalformed},
		"a length over the limit":          {[]byte{pPublish, 0xff, 0xff, 0xff, 0x7f}, rcTooLarge},
		"one byte over the limit":          {build(pPublish, make([]byte, 4094)).bytes(), rcTooLarge},
		"packet type 0":                    {[]byte{0, 0}, rcProtocolError},
		"a packet that only servers send":  {[]byte{pPingresp, 0}, rcProtocolError},
		"AUTH":                             {[]byte{0xf0, 0}, rcProtocolError},
		"a second CONNECT":                 {v5.hello(service, "", 0).bytes(), rcProtocolError},
		"reserved flags":                   {[]byte{pPingreq | 1, 0}, rcMalformed},
		"QoS 3":                            {v5.message("riders/r2/fix", 3, "{}").bytes(), rcMalformed},
		"packet id 0":                      {build(pPublish|2, str("riders/r2/fix"), u16(0), none).bytes(), rcProtocolError},
		"a topic longer than its packet":   {build(pPublish, u16(500), []byte("riders")).bytes(), rcMalformed},
		"a topic that is not UTF-8":        {v5.message("riders/\xff/fix", 0, "{}").bytes(), rcMalformed},
		"a topic with NUL":                 {v5.message("riders/\x00/fix", 0, "{}").bytes(), rcMalformed},
		"a wildcard in a PUBLISH":          {v5.message("riders/+/fix", 0, "{}").bytes(), rcProtocolError},
		"no topic":                         {v5.message("", 0, "{}").bytes(), rcProtocolError},
		"an alias that was never defined":  {v5.message("", 0, "{}", 0x23, 0, 1).bytes(), rcProtocolError},
		"alias 0":                          {v5.message("riders/r2/fix", 0, "{}", 0x23, 0, 0).bytes(), rcBadAlias},
		"an alias over the maximum":        {v5.message("riders/r2/fix", 0, "{}", 0x23, 1, 0).bytes(), rcBadAlias},
		"properties past the packet's end": {build(pPublish, str("riders/r2/fix"), []byte{100, 1, 1}).bytes(), rcMalformed},
		"an unknown property":              {v5.message("riders/r2/fix", 0, "{}", 0x7f, 0).bytes(), rcMalformed},
		"SUBSCRIBE without options":        {build(pSubscribe, u16(1), none, str("orders/o1")).bytes(), rcMalformed},
		"SUBSCRIBE without a filter":       {build(pSubscribe, u16(1), none).bytes(), rcProtocolError},
		"SUBSCRIBE marked as a repeat":     {build(pSubscribe|0x08, u16(1), none, str("orders/o1"), none).bytes(), rcMalformed},
		"UNSUBSCRIBE without a filter":     {build(pUnsubscribe, u16(1), none).bytes(), rcProtocolError},
		"PUBREL without an id":             {[]byte{pPubrel, 0}, rcMalformed},
	} {
		phone := n.connect(token("rider", "r2"))
		_, err := phone.conn.Write(c.bytes)
		must(t, err)
		if last := phone.closed(); len(last) != 1 || last[0].head != pDisconnect || last[0].body[0] != c.code {
			t.Errorf("%s: got %x, not DISCONNECT %#x", name, last, c.code)
		}
	}
	largest := bystander.message("riders/r1/fix", 1, at(0, 17.72))
	largest.body = append(largest.body, strings.Repeat(" ", 4093-len(largest.body))...)
	bystander.send(largest)
	if bystander.await(pPuback); n.rider("r1").Position == nil {
		t.Error("a packet of exactly the limit moved nobody")
	}
}

func TestABadCONNECTIsRefusedInTheClientsOwnVersion(t *testing.T) {
	t.Parallel()
	n := serve(t, "--connect-timeout", "10m")
	v4, v5, good := &client{version: 4}, &client{version: 5}, token("rider", "r1")
	for name, c := range map[string]struct {
		bytes []byte
		code  byte // 0 is no CONNACK
	}{
		"HTTP":                       {[]byte("GET / HTTP/1.1\r\n\r\n"), 0},
		"PUBLISH first":              {v4.message("riders/r1/fix", 0, "{}").bytes(), 0},
		"a megabyte before login":    {[]byte{pConnect, 0x80, 0x80, 0x3f}, 0},
		"an empty CONNECT":           {[]byte{pConnect, 0}, 0},
		"another protocol":           {build(pConnect, str("AMQP"), []byte{4, 2}, u16(0), str("x")).bytes(), 0},
		"an unknown level":           {build(pConnect, str("MQTT"), []byte{6, 2}, u16(0), str("x")).bytes(), 1},
		"a session with no id":       {build(pConnect, v4.protocol(), []byte{0xc0}, u16(0), str(""), str("u"), str(good)).bytes(), 2},
		"no password":                {build(pConnect, v4.protocol(), []byte{2}, u16(0), str("x")).bytes(), 4},
		"an empty password":          {v4.hello("", "x", 0).bytes(), 4},
		"a wrong password":           {v5.hello("letmein", "x", 0).bytes(), rcBadPassword},
		"the reserved flag":          {build(pConnect, v5.protocol(), []byte{0xc3}, u16(0), []byte{0}, str("x"), str("u"), str(good)).bytes(), rcProtocolError},
		"a CONNECT cut short":        {build(pConnect, v5.protocol(), []byte{0xc2}, u16(0), []byte{0}, str("x"), str("u")).bytes(), rcMalformed},
		"extended authentication":    {v5.hello(good, "x", 0, append([]byte{0x15}, str("SCRAM-SHA-1")...)...).bytes(), 0x8c},
		"a PUBLISH behind a refusal": {append(v5.hello("letmein", "x", 0).bytes(), v5.message("riders/r1/fix", 1, "{}").bytes()...), rcBadPassword},
	} {
		stranger := n.dial(4)
		_, err := stranger.conn.Write(c.bytes)
		must(t, err)
		last := stranger.closed()
		if c.code == 0 && len(last) != 0 || c.code != 0 && (len(last) != 1 || last[0].head != pConnack || last[0].body[1] != c.code) {
			t.Errorf("%s: got %x, not CONNACK %#x", name, last, c.code)
		}
	}
}

func TestAConnectionThatNeverLogsInIsClosed(t *testing.T) {
	t.Parallel()
	n := serve(t, "--connect-timeout", "100ms")
	silent, halting := n.dial(5), n.dial(5)
	_, _ = halting.conn.Write(halting.hello(service, "", 0).bytes()[:20]) // it may be closed already
	if last := append(silent.closed(), halting.closed()...); len(last) > 0 {
		t.Errorf("strangers were sent %x", last)
	}
}

func TestKeepAliveEndsOnlyAConnectionThatOutstaysIt(t *testing.T) {
	t.Parallel()
	n := serve(t)
	connect := func(keepAlive uint16) *client {
		c := n.dial(5)
		c.logIn(c.hello(agent, "", keepAlive))
		return c
	}
	// One and a half times 43691 is 0 in 16 bits.
	patient := []*client{connect(0), connect(43691), connect(65535)}
	connect(1).dismissed(rcKeepAlive)
	for _, c := range patient {
		c.hearsNothing("a client with a long keep-alive")
	}
}

func TestSubscriptionsAreLimited(t *testing.T) {
	t.Parallel()
	n := serve(t, "--max-subscriptions", "2")
	c := n.connect(service)
	const a, b, other = "riders/a/inbox", "riders/b/inbox", "riders/c/inbox"
	expect := func(got []byte, want ...byte) {
		t.Helper()
		if !bytes.Equal(got, want) {
			t.Errorf("SUBACK %x, not %x", got, want)
		}
	}
	expect(c.subscribe(a, b, other), 0, 0, rcQuota)
	expect(c.subscribe(other, a), rcQuota, 0)
	c.send(build(pUnsubscribe, u16(2), c.properties(), str(b)))
	c.await(pUnsuback)
	expect(c.subscribe(other), 0)
}

func TestTheRateLimitSlowsAPhoneAndLosesNothing(t *testing.T) {
	t.Parallel()
	const fixes = 54 // four more than may come at once
	n := serve(t, "--max-rate", "5")
	n.startShift("r1")
	phone := n.connect(token("rider", "r1"))
	var sent []packet
	for i := range fixes {
		sent = append(sent, phone.message("riders/r1/fix", 1, at(time.Duration(fixes-i)*time.Minute, 17.72)))
	}
	phone.send(sent...)
	for range fixes {
		phone.await(pPuback)
	}
	if kept, pauses := len(n.history("r1")), n.sample("tiffin_mqtt_throttles_total"); kept != fixes || pauses == 0 {
		t.Errorf("%d fixes were kept, with %v pauses", kept, pauses)
	}
}
