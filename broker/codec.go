package broker

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/mochi-mqtt/server/v2/packets"
)

const dupFlag = 0x08

var (
	errTruncated  = errors.New("it ends too soon")
	errPingBody   = errors.New("a PINGREQ has no body")
	errSurplus    = errors.New("a CONNECT ends with its password")
	errRelease    = errors.New("a PUBREL holds a packet id, which is not 0")
	errOptions    = errors.New("a subscription's options have reserved values")
	errIdentifier = errors.New("a SUBSCRIBE has at most one subscription identifier, which is not 0")
)

// frame finds the first packet in b: it is b[:size], and its body starts at body. Until enough of it has come to tell,
// size is 0.
func frame(b []byte) (body, size int, err error) {
	const longestHeader = 5
	if len(b) < 2 {
		return 0, 0, nil
	}
	length, n := binary.Uvarint(b[1:min(len(b), longestHeader)])
	if n > 0 {
		return 1 + n, 1 + n + int(length), nil
	}
	if len(b) >= longestHeader {
		return 0, 0, packets.ErrMalformedVariableByteInteger
	}
	return 0, 0, nil
}

// decode reads a packet that a client may send. The strings in pk are parts of body: copy any that is kept.
func decode(pk *packets.Packet, head byte, body []byte) (err error) {
	defer func() {
		if recover() != nil { // mochi indexes past the end of some packets that are cut short
			err = errTruncated
		}
	}()
	if pk.ProtocolVersion == 3 {
		head &^= dupFlag // MQTT 3.1 sets it on any packet that is sent again, and mochi allows it only on a PUBLISH
	}
	if err := pk.FixedHeader.Decode(head); err != nil {
		return err
	}
	pk.FixedHeader.Remaining = len(body)
	switch pk.FixedHeader.Type {
	case packets.Connect:
		if err := pk.ConnectDecode(body); err != nil {
			return err
		}
		return checkLogin(pk.Connect)
	case packets.Publish:
		return pk.PublishDecode(body)
	case packets.Pubrel:
		if err := pk.PubrelDecode(body); err != nil || pk.PacketID == 0 || pk.ProtocolVersion < 5 && len(body) > 2 {
			return cmp.Or(err, errRelease)
		}
	case packets.Subscribe:
		if err := pk.SubscribeDecode(body); err != nil {
			return err
		}
		if ids := pk.Properties.SubscriptionIdentifier; len(ids) > 1 || slices.Contains(ids, 0) {
			return errIdentifier
		}
		return checkOptions(pk.Filters, body)
	case packets.Unsubscribe:
		return pk.UnsubscribeDecode(body)
	case packets.Pingreq:
		if len(body) > 0 {
			return errPingBody
		}
	}
	return nil
}

// checkLogin looks at what mochi takes on trust. The password's capacity is what is left of the packet.
func checkLogin(c packets.ConnectParams) error {
	if !utf8.Valid(c.Username) || bytes.IndexByte(c.Username, 0) >= 0 {
		return packets.ErrMalformedUsername
	}
	if cap(c.Password) > len(c.Password) {
		return errSurplus
	}
	return nil
}

// checkOptions looks at the bits that mochi drops, in the byte that follows each filter.
func checkOptions(filters packets.Subscriptions, body []byte) error {
	const firstUndefined = 3 << 4 // a retain handling of 3, and above it the reserved bits
	for _, f := range slices.Backward(filters) {
		if body[len(body)-1] >= firstUndefined {
			return errOptions
		}
		body = body[:len(body)-len(f.Filter)-3]
	}
	return nil
}

// publishHead is what stands between the fixed header and the payload of each of a subscription's messages. It is made
// once, as MQTT 5's properties take mochi a microsecond.
func publishHead(version byte, filter packets.Subscription) []byte {
	pk := packetOf(packets.Publish, 0)
	pk.ProtocolVersion, pk.TopicName, pk.Properties.SubscriptionIdentifier = version, filter.Filter, []int{filter.Identifier}
	var whole bytes.Buffer
	_ = pk.PublishEncode(&whole) // it fails only for want of a packet id, which QoS 0 has none of
	return bytes.Clone(whole.Bytes()[whole.Len()-pk.FixedHeader.Remaining:])
}

// encode writes any other packet that a server may send.
func encode(pk *packets.Packet, to *bytes.Buffer) error {
	switch pk.FixedHeader.Type {
	case packets.Connack:
		return pk.ConnackEncode(to)
	case packets.Suback:
		return pk.SubackEncode(to)
	case packets.Unsuback:
		return pk.UnsubackEncode(to)
	case packets.Pingresp:
		return pk.PingrespEncode(to)
	case packets.Disconnect:
		return pk.DisconnectEncode(to)
	default: // PUBACK, PUBREC and PUBCOMP share a layout
		return pk.PubackEncode(to)
	}
}

func packetOf(kind byte, id uint16) packets.Packet {
	return packets.Packet{FixedHeader: packets.FixedHeader{Type: kind}, PacketID: id}
}
