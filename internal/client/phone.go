package client

import (
	"context"
	"math"

	"github.com/eclipse/paho.golang/packets"

	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// A Phone is a rider's connection.
type Phone struct {
	*conn
	topic   string
	qos     byte
	lastID  uint16
	payload []byte
}

// Phone connects as a rider, who will publish at this QoS.
func (c *Client) Phone(ctx context.Context, e Endpoint, rider string, qos byte) (*Phone, error) {
	m, err := c.connect(ctx, e, auth.Rider, rider)
	if err != nil {
		return nil, err
	}
	return &Phone{conn: m, topic: "riders/" + rider + "/fix", qos: qos}, nil
}

// Send publishes one message, and does not wait for its acknowledgement. Only one goroutine may call it.
func (p *Phone) Send(fixes ...wire.Fix) error {
	b := p.payload[:0]
	for _, f := range fixes {
		b = append(f.AppendMembers(append(b, ",{"...)), '}')
	}
	if p.payload = b; len(fixes) == 1 {
		b = b[1:]
	} else {
		b[0] = '['
		b = append(b, ']')
	}
	p.lastID = p.lastID%math.MaxUint16 + 1
	return p.write(&packets.Publish{Topic: p.topic, QoS: p.qos, PacketID: p.lastID, Payload: b})
}

// Acknowledged waits for the acknowledgement of the oldest message that has had none: MQTT keeps them in order.
// The complaint is what the server found wrong with that message, if anything.
func (p *Phone) Acknowledged() (complaint string, err error) {
	for {
		packet, err := p.read()
		if err != nil {
			return "", err
		}
		switch ack := packet.(type) {
		case *packets.Puback:
			return ack.Properties.ReasonString, nil
		case *packets.Pubrec:
			return ack.Properties.ReasonString, p.write(&packets.Pubrel{PacketID: ack.PacketID})
		}
	}
}
