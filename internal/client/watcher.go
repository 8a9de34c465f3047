package client

import (
	"context"
	"fmt"

	"github.com/eclipse/paho.golang/packets"
	"github.com/goccy/go-json"

	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// A Watcher is a customer's connection, subscribed to their order.
type Watcher struct{ *conn }

// An Update is a position, which has a TS, or the order's State and Rider.
type Update struct {
	TS    int64      `json:"ts"`
	State wire.State `json:"state"`
	Rider string     `json:"rider"`
}

// Watch connects as the order's customer, and subscribes.
func (c *Client) Watch(ctx context.Context, e Endpoint, o wire.Order) (*Watcher, error) {
	m, err := c.connect(ctx, e, auth.Customer, o.Customer)
	if err != nil {
		return nil, err
	}
	topic := "orders/" + o.ID
	suback, err := ask[*packets.Suback](ctx, m, &packets.Subscribe{PacketID: 1, Subscriptions: []packets.SubOptions{{Topic: topic}}})
	if err == nil && (len(suback.Reasons) != 1 || suback.Reasons[0] != packets.SubackGrantedQoS0) {
		err = fmt.Errorf("refused with code %#x; is the API at %s part of the same deployment?", suback.Reasons, c.api)
	}
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("subscribing to %s at %s: %w", topic, e, err)
	}
	return &Watcher{m}, nil
}

// Next waits for the next update.
func (w *Watcher) Next() (u Update, err error) {
	for {
		packet, err := w.read()
		if err != nil {
			return u, err
		}
		if message, ok := packet.(*packets.Publish); ok {
			err = json.Unmarshal(message.Payload, &u)
			return u, err
		}
	}
}
