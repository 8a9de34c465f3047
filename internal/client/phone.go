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

// Send publishes one fix, and does not wait for its acknowledgement. Only one goroutine may call it.
func (p *Phone) Send(f wire.Fix) error {
	p.payload = append(f.AppendMembers(append(p.payload[:0], '{')), '}')
	p.lastID = p.lastID%math.MaxUint16 + 1
	return p.write(&packets.Publish{Topic: p.topic, QoS: p.qos, PacketID: p.lastID, Payload: p.payload})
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
