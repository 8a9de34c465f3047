package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

const (
	patience  = 10 * time.Second // for any answer
	keepAlive = 15               // seconds: over the slowest rate, so a rider on shift never pings
	headStart = time.Second      // of the MQTT port over WebSocket

	largestPacket = 1<<28 - 1 // in MQTT
)

// connect tries the routes. A blocked port usually says nothing at all, so the next route starts after a moment, and
// the first to log in wins.
func (l *Link) connect(ctx context.Context) (*Session, error) {
	if err := l.needToken(ctx); err != nil {
		return nil, err
	}
	race, finish := context.WithCancel(ctx)
	defer finish()
	type result struct {
		session *Session
		err     error
	}
	results := make(chan result)
	var failures error
	for routes, running := l.Server.routes, 0; len(routes)+running > 0; {
		var next <-chan time.Time
		if len(routes) > 0 {
			s := &Session{link: l, route: routes[0], token: l.token}
			go func() {
				err := s.open(ctx, race)
				select {
				case results <- result{s, err}:
				case <-race.Done():
					s.close()
				}
			}()
			if routes, running = routes[1:], running+1; len(routes) > 0 {
				next = time.After(headStart)
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-next:
		case r := <-results:
			if r.err == nil {
				r.session.learnTime()
				return r.session, nil
			}
			if r.session.close(); errors.Is(r.err, ErrToken) {
				return nil, r.err
			}
			failures, running = errors.Join(failures, fmt.Errorf("%s: %w", r.session.route.name, r.err)), running-1
		}
	}
	return nil, failures
}

// open dials and logs in, unless race ends first. The session lasts no longer than life.
func (s *Session) open(life, race context.Context) error {
	s.Context, s.End = context.WithCancelCause(life)
	dialing, cancel := context.WithTimeout(race, patience)
	defer cancel()
	socket, err := s.route.dial(dialing)
	if err != nil {
		return err
	}
	client := paho.NewClient(paho.ClientConfig{
		Conn: socket, PacketTimeout: patience, PingHandler: pinger{paho.NewDefaultPinger(), s},
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(p paho.PublishReceived) (bool, error) {
			s.link.Receive(p.Packet.Topic, p.Packet.Payload)
			return true, nil
		}},
		OnClientError:      func(err error) { s.End(fmt.Errorf("the connection was lost: %w", err)) },
		OnServerDisconnect: func(d *paho.Disconnect) { s.End(farewell(d.ReasonCode, d.Properties.ReasonString)) },
	})
	s.asked = s.link.Clock.Steady(0)
	// With no client id, two phones of one person never push each other off.
	connack, err := client.Connect(race, &paho.Connect{
		CleanStart: true, KeepAlive: keepAlive, PasswordFlag: true, Password: []byte(s.token),
		Properties: &paho.ConnectProperties{ReceiveMaximum: new(uint16(16)), RequestProblemInfo: true}, // the default costs half a megabyte
	})
	switch {
	case err != nil && connack != nil:
		return farewell(connack.ReasonCode, connack.Properties.ReasonString)
	case err != nil:
		return fmt.Errorf("no answer to the login: %w", err)
	}
	s.client, s.socket, s.began, s.answered = client, socket, time.Now(), s.link.Clock.Steady(0)
	s.serverTime, _ = strconv.ParseInt(connack.Properties.User.Get("time"), 10, 64)
	s.Largest = int(min(*cmp.Or(connack.Properties.MaximumPacketSize, new(uint32(largestPacket))), largestPacket))
	return nil
}

func (s *Session) learnTime() {
	if s.serverTime > 0 {
		s.Offset = s.link.Clock.Learn(s.serverTime, s.asked, s.answered)
	}
}

func farewell(code byte, words string) error {
	if code == packets.ConnackBadUsernameOrPassword || code == packets.ConnackNotAuthorized {
		return fmt.Errorf("%w: %s", ErrToken, words)
	}
	return fmt.Errorf("the server ended the connection (code %#x): %s", code, words)
}

// A pinger names the cause before paho closes the socket, which the reader would otherwise race to report.
type pinger struct {
	*paho.DefaultPinger
	session *Session
}

func (p pinger) Run(ctx context.Context, conn net.Conn, keepAlive uint16) error {
	err := p.DefaultPinger.Run(ctx, conn, keepAlive)
	if err != nil {
		p.session.End(errors.New("the link is dead: no answer to a ping"))
	}
	return err
}
