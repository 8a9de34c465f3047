package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"tiffin/internal/auth"
)

// A conn is an MQTT connection. One goroutine may read it, and any may write.
type conn struct {
	socket net.Conn
	in     *bufio.Reader

	mu  sync.Mutex
	out bytes.Buffer
}

// connect logs in, with no keep-alive: phones and watchers here are never quiet for long.
func (c *Client) connect(ctx context.Context, e Endpoint, role auth.Role, id string) (*conn, error) {
	token, err := c.Token(role, id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	socket, err := c.dial(ctx, e)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", e, err)
	}
	m := &conn{socket: socket, in: bufio.NewReaderSize(socket, 512)}
	connack, err := ask[*packets.Connack](ctx, m, &packets.Connect{
		ProtocolName: "MQTT", ProtocolVersion: 5, CleanStart: true, PasswordFlag: true, Password: []byte(token),
	})
	switch {
	case err != nil:
		err = fmt.Errorf("no MQTT 5 answer: %w", err)
	case connack.ReasonCode == packets.ConnackSuccess:
		return m, nil
	case connack.ReasonCode == packets.ConnackBadUsernameOrPassword || connack.ReasonCode == packets.ConnackNotAuthorized:
		err = fmt.Errorf("%w: %s", ErrToken, connack.Properties.ReasonString)
	default:
		err = fmt.Errorf("refused: %s", cmp.Or(connack.Properties.ReasonString, connack.Reason()))
	}
	socket.Close()
	return nil, fmt.Errorf("cannot connect to %s: %w", e, err)
}

// ask sends a packet, and reads its answer. If that takes too long or ctx ends, it closes the connection.
func ask[Answer packets.Packet](ctx context.Context, m *conn, question io.WriterTo) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { m.socket.Close() })()
	if err := m.write(question); err != nil {
		return answer, err
	}
	p, err := m.read()
	if err != nil {
		return answer, cmp.Or(ctx.Err(), err)
	}
	answer, ok := p.(Answer)
	if !ok {
		return answer, fmt.Errorf("the server sent an unexpected %T", p)
	}
	return answer, nil
}

// write sends a packet in one write. Left to paho it would be four, and so four TLS records or WebSocket frames.
func (m *conn) write(p io.WriterTo) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.out.Reset()
	if _, err := p.WriteTo(&m.out); err != nil {
		return err
	}
	_ = m.socket.SetWriteDeadline(time.Now().Add(patience)) // fails only if the write will
	_, err := m.socket.Write(m.out.Bytes())
	if err != nil {
		m.socket.Close() // half a packet may have gone
	}
	return err
}

func (m *conn) read() (packets.Packet, error) {
	p, err := packets.ReadPacket(m.in)
	if err != nil {
		return nil, fmt.Errorf("the connection was lost: %w", err)
	}
	if d, ok := p.Content.(*packets.Disconnect); ok {
		return nil, fmt.Errorf("the server disconnected: %s", cmp.Or(d.Properties.ReasonString, d.Reason()))
	}
	return p.Content, nil
}

// Close ends the connection, and any read or write under way.
func (m *conn) Close() { m.socket.Close() }
