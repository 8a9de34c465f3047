package client

import (
	"context"
	"sync/atomic"

	"tiffin/internal/auth"
)

// A Viewer is an agent's connection, subscribed to cells of the live map.
type Viewer struct{ *conn }

// View connects over WebSocket, as a browser does, and subscribes to the cells' topics.
func (c *Client) View(ctx context.Context, agent string, topics []string) (*Viewer, error) {
	var e Endpoint
	if err := e.UnmarshalText([]byte("ws" + c.api[len("http"):] + "/mqtt")); err != nil {
		return nil, err
	}
	m, err := c.subscribe(ctx, e, auth.Agent, agent, topics...)
	return &Viewer{m}, err
}

// Count adds up the bytes of MQTT that arrive, until the connection ends.
func (v *Viewer) Count(bytes *atomic.Int64) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := v.in.Read(buffer)
		if bytes.Add(int64(n)); err != nil {
			return
		}
	}
}
