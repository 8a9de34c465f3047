package e2e

import (
	"bufio"
	enc "encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// Packet types, as the first byte has them.
const (
	pConnect, pConnack, pPublish, pPuback, pPubrec, pPubrel, pPubcomp = 0x10, 0x20, 0x30, 0x40, 0x50, 0x62, 0x70
	pSubscribe, pSuback, pUnsubscribe, pUnsuback                      = 0x82, 0x90, 0xa2, 0xb0
	pPingreq, pPingresp, pDisconnect                                  = 0xc0, 0xd0, 0xe0
)

// MQTT 5's reason codes.
const (
	rcMalformed, rcProtocolError, rcBadPassword, rcNotAuthorized, rcUnavailable = 0x81, 0x82, 0x86, 0x87, 0x88
	rcShuttingDown, rcKeepAlive, rcTakenOver, rcBadAlias, rcTooLarge, rcQuota   = 0x8b, 0x8d, 0x8e, 0x94, 0x95, 0x97
)

// A client speaks MQTT a packet at a time, and shares no code with the server, so a test can say exactly what is sent.
type client struct {
	t       *testing.T
	version byte // 3 is 3.1, and 4 is 3.1.1
	conn    net.Conn
	in      *bufio.Reader
	lastID  uint16
	unread  []packet // publishes that came while something else was awaited

	wantsProgress bool // else estimates and arrivals, which come at their own time, are dropped
}

type packet struct {
	head byte
	body []byte
}

func (p packet) bytes() []byte {
	return append(enc.AppendUvarint([]byte{p.head}, uint64(len(p.body))), p.body...)
}

func build(head byte, parts ...[]byte) packet { return packet{head, slices.Concat(parts...)} }
func u16(v uint16) []byte                     { return enc.BigEndian.AppendUint16(nil, v) }
func str(s string) []byte                     { return append(u16(uint16(len(s))), s...) }

// dial opens a connection, and sends nothing.
func (n *node) dial(version byte) *client {
	n.t.Helper()
	conn, err := net.DialTimeout("tcp", n.mqtt, patience)
	must(n.t, err)
	return newClient(n.t, conn, version)
}

func newClient(t *testing.T, conn net.Conn, version byte) *client {
	t.Cleanup(func() { conn.Close() })
	return &client{t: t, version: version, conn: conn, in: bufio.NewReader(conn)}
}

// connect logs in with MQTT 5 and no client id.
func (n *node) connect(token string) *client {
	n.t.Helper()
	return n.connectAs(5, token, "")
}

func (n *node) connectAs(version byte, token, clientID string) *client {
	n.t.Helper()
	c := n.dial(version)
	if code := c.logIn(c.hello(token, clientID, 0)); code != 0 {
		n.t.Fatalf("CONNACK %#x", code)
	}
	return c
}

// watch connects, and subscribes to a topic that must be granted.
func (n *node) watch(token, topic string) *client {
	n.t.Helper()
	c := n.connect(token)
	if code := c.subscribe(topic)[0]; code != 0 {
		n.t.Fatalf("SUBACK %#x for %s", code, topic)
	}
	return c
}

// properties wraps MQTT 5 properties, and is nothing in earlier versions.
func (c *client) properties(encoded ...byte) []byte {
	if c.version < 5 {
		return nil
	}
	return append(enc.AppendUvarint(nil, uint64(len(encoded))), encoded...)
}

func (c *client) protocol() []byte {
	if c.version == 3 {
		return append(str("MQIsdp"), 3)
	}
	return append(str("MQTT"), c.version)
}

// hello is a CONNECT for a clean session.
func (c *client) hello(token, clientID string, keepAlive uint16, properties ...byte) packet {
	return build(pConnect, c.protocol(), []byte{0xc2}, u16(keepAlive), c.properties(properties...), str(clientID), str("anyone"), str(token))
}

// helloWithWill is a CONNECT that leaves a retained will.
func (c *client) helloWithWill(token, clientID, topic string, will any) packet {
	return build(pConnect, c.protocol(), []byte{0xee}, u16(0), c.properties(), str(clientID),
		c.properties(), str(topic), str(string(encode(will))), str("anyone"), str(token))
}

// knock returns the CONNACK's code for a token.
func (n *node) knock(version byte, token string) byte {
	n.t.Helper()
	c := n.dial(version)
	defer c.conn.Close()
	return c.logIn(c.hello(token, "knock", 0))
}

// logIn returns the CONNACK's code.
func (c *client) logIn(hello packet) byte {
	c.t.Helper()
	c.send(hello)
	return c.await(pConnack).body[1]
}

// write sends the packets in one piece.
func (c *client) write(packets ...packet) error {
	var all []byte
	for _, p := range packets {
		all = append(all, p.bytes()...)
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(patience))
	_, err := c.conn.Write(all)
	return err
}

func (c *client) send(packets ...packet) {
	c.t.Helper()
	must(c.t, c.write(packets...))
}

func (c *client) read(within time.Duration) (p packet, err error) {
	_ = c.conn.SetReadDeadline(time.Now().Add(within))
	if p.head, err = c.in.ReadByte(); err != nil {
		return p, err
	}
	_ = c.conn.SetReadDeadline(time.Now().Add(patience))
	size, err := enc.ReadUvarint(c.in)
	if err != nil {
		return p, err
	}
	p.body = make([]byte, size)
	if _, err = io.ReadFull(c.in, p.body); err == nil && !c.wantsProgress && progressMessage.Match(p.body) {
		return c.read(within)
	}
	return p, err
}

var progressMessage = regexp.MustCompile(`\{"type":"(eta|arrival)"`)

// await returns the next packet that is not a PUBLISH, which must be of this type.
func (c *client) await(head byte) packet {
	c.t.Helper()
	for {
		p, err := c.read(patience)
		switch {
		case err != nil:
			c.t.Fatalf("awaiting packet %#x: %v", head, err)
		case p.head == head:
			return p
		case p.head == pPublish:
			c.unread = append(c.unread, p)
		default:
			c.t.Fatalf("awaiting packet %#x, got %#x %q", head, p.head, p.body)
		}
	}
}

// message is a PUBLISH, with the next packet id if its QoS needs one.
func (c *client) message(topic string, qos byte, payload any, properties ...byte) packet {
	var id []byte
	if qos > 0 {
		c.lastID = c.lastID%0xffff + 1
		id = u16(c.lastID)
	}
	return build(pPublish|qos<<1, str(topic), id, c.properties(properties...), encode(payload))
}

// publish sends a message at QoS 1, and returns its PUBACK's reason code.
func (c *client) publish(topic string, payload any) byte {
	c.t.Helper()
	c.send(c.message(topic, 1, payload))
	return append(c.await(pPuback).body, 0)[2]
}

// subscribe returns the SUBACK's codes.
func (c *client) subscribe(topics ...string) []byte {
	c.t.Helper()
	p := build(pSubscribe, u16(1), c.properties())
	for _, topic := range topics {
		p.body = append(append(p.body, str(topic)...), 1)
	}
	c.send(p)
	suback := c.await(pSuback).body
	return suback[len(suback)-len(topics):]
}

// An update is any message that the server publishes.
type update struct {
	Topic string `json:"-"`
	Type  string
	order
	fix
	Orders []order
	ETA    int64
	Near   string
}

func (c *client) parse(p packet) update {
	c.t.Helper()
	end := 2 + int(enc.BigEndian.Uint16(p.body))
	payload := p.body[end:]
	if c.version == 5 {
		size, n := enc.Uvarint(payload)
		payload = payload[n+int(size):]
	}
	u := update{Topic: string(p.body[2:end])}
	if !strings.HasPrefix(u.Topic, "map/") { // which is not JSON
		must(c.t, json.Unmarshal(payload, &u))
	}
	return u
}

// next waits for the next update.
func (c *client) next() update {
	c.t.Helper()
	if len(c.unread) == 0 {
		return c.parse(c.await(pPublish))
	}
	p := c.unread[0]
	c.unread = c.unread[1:]
	return c.parse(p)
}

// until returns the updates up to and including the first for which last is true.
func (c *client) until(last func(update) bool) (updates []update) {
	c.t.Helper()
	for len(updates) == 0 || !last(updates[len(updates)-1]) {
		updates = append(updates, c.next())
	}
	return updates
}

// rest returns the updates that the server has sent so far. A position that has not reached this node yet is not among
// them: to show that one is never sent, first wait until a watcher who has the right gets it.
func (c *client) rest() (updates []update) {
	c.t.Helper()
	c.send(build(pPingreq))
	c.await(pPingresp)
	for len(c.unread) > 0 {
		updates = append(updates, c.next())
	}
	return updates
}

// closed waits for the server to close the connection, and returns the packets that came first.
func (c *client) closed() (last []packet) {
	c.t.Helper()
	for {
		p, err := c.read(patience)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			c.t.Fatal("the connection is still open")
		} else if err != nil {
			return last
		}
		last = append(last, p)
	}
}

// dismissed waits for the server to close the connection, which it must do with a DISCONNECT that has this code.
func (c *client) dismissed(code byte) (before []packet) {
	c.t.Helper()
	last := c.closed()
	if n := len(last); n == 0 || last[n-1].head != pDisconnect || last[n-1].body[0] != code {
		c.t.Fatalf("wanted DISCONNECT %#x, and the connection ended with %x", code, last[max(0, n-1):])
	}
	return last[:len(last)-1]
}

// sees waits for a position, and returns the updates up to it.
func (c *client) sees(f fix) []update {
	c.t.Helper()
	return c.until(func(u update) bool { return u.Type == "position" && u.TS == f.TS })
}

// reaches waits for the state of an order's version, and returns the updates up to it.
func (c *client) reaches(o order) []update {
	c.t.Helper()
	return c.until(func(u update) bool { return u.ID == o.ID && u.Version == o.Version })
}

// hearsNothing fails if anything more has been sent.
func (c *client) hearsNothing(who string) {
	c.t.Helper()
	if rest := c.rest(); len(rest) > 0 {
		c.t.Errorf("%s was sent %+v", who, rest)
	}
}
