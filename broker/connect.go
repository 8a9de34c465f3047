package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/internal/auth"
)

// connect answers a CONNECT, which is whole only if decodeErr is nil.
func (s *session) connect(pk *packets.Packet, decodeErr error) {
	s.broker.lobby.leave(s)
	s.mu.Lock()
	s.timer.Stop() // the wait from here on is ours, and has its own limit and its own answer
	s.dialect = dialect{
		version: pk.ProtocolVersion, maxSize: pk.Properties.MaximumPacketSize,
		terse: pk.Properties.RequestProblemInfoFlag && pk.Properties.RequestProblemInfo == 0,
	}
	s.mu.Unlock()
	refusal := checkConnect(pk, decodeErr)
	if refusal == nil {
		refusal = s.logIn(pk)
	}
	if refusal != nil {
		s.end(refusal)
	}
}

func checkConnect(pk *packets.Packet, decodeErr error) *farewell {
	if v := pk.ProtocolVersion; v != 0 && (v < 3 || v > 5) { // whose packets need not decode
		return badVersion
	}
	if decodeErr != nil {
		return malformed.because(decodeErr)
	}
	// Wills are accepted and ignored. mochi would refuse an empty one, which is legal.
	pk.Connect.WillPayload = []byte{0}
	switch code := pk.ConnectValidate(); {
	case code == packets.ErrProtocolViolationProtocolVersion:
		return badVersion
	case code != packets.CodeSuccess && code != packets.ErrProtocolViolationFlagNoPassword:
		return protocolError(code)
	case !pk.Connect.WillFlag && pk.Connect.WillQos != 0:
		return protocolError(packets.ErrProtocolViolationQosOutOfRange)
	case pk.Properties.AuthenticationMethod != "":
		return badAuthMethod
	case pk.Connect.ClientIdentifier == "" && !pk.Connect.Clean && pk.ProtocolVersion < 5:
		return noClientID
	}
	return nil
}

func (s *session) logIn(pk *packets.Packet) *farewell {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	who, refusal := s.identify(ctx, string(pk.Connect.Password))
	if refusal != nil {
		return refusal
	}
	connack := packetOf(packets.Connack, 0)
	connack.Properties = packets.Properties{
		ReceiveMaximum: maxUnacknowledged, TopicAliasMaximum: maxAliases, MaximumPacketSize: uint32(s.broker.Limits.PacketSize),
		SessionExpiryIntervalFlag: true, // and the interval is 0

		User: []packets.UserProperty{{Key: "time", Val: strconv.FormatInt(time.Now().UnixMilli(), 10)}}, // phones' clocks are often wrong
	}
	if !who.IsStaff() && !who.SendsFixes() {
		connack.Properties.MaximumPacketSize = min(connack.Properties.MaximumPacketSize, smallPacket)
	}
	clientID := strings.Clone(pk.Connect.ClientIdentifier)
	if clientID == "" {
		clientID = rand.Text()
		connack.Properties.AssignedClientID = clientID
	}
	s.mu.Lock()
	s.who, s.clientID, s.keepAlive = who, clientID, time.Duration(pk.Connect.Keepalive)*time.Second
	s.mu.Unlock()
	older, refusal := s.broker.admit(s)
	if refusal != nil {
		return refusal
	}
	if older != nil {
		older.end(replaced)
	}
	if pk.Connect.ClientIdentifier != "" {
		s.broker.announce(s)
	}
	s.mu.Lock()
	s.connected = s.ended.Load() == nil && s.send(&connack)
	s.mu.Unlock()
	s.checkDeadlines()
	return nil
}

// identify verifies the token and, for a rider, makes their track ready and tells it how the attempt went.
func (s *session) identify(ctx context.Context, token string) (auth.Identity, *farewell) {
	if who, ok := s.broker.Links.Open(token); ok {
		return who, nil
	}
	who, err := s.verify(ctx, token)
	var refusal *farewell
	switch {
	case errors.Is(err, auth.ErrExpired):
		refusal = tokenExpired
	case errors.Is(err, auth.ErrRevoked):
		refusal = revoked
	case errors.Is(err, auth.ErrUnavailable):
		return who, unavailable
	case err != nil:
		return who, badToken.because(err)
	}
	if !who.SendsFixes() {
		return who, refusal
	}
	track, err := s.broker.Ingest.Load(ctx, who.ID)
	switch {
	case err != nil:
		complain("cannot let a rider connect", err)
		return who, unavailable
	case refusal != nil:
		track.TurnedAway(refusal.words)
	default:
		track.Connected(s.address)
		s.track, who.ID = track, track.Rider() // one copy of the id, for memory and the cache
	}
	return who, refusal
}

func (s *session) verify(ctx context.Context, token string) (who auth.Identity, err error) {
	if s.broker.Devices == nil || !auth.IsDevice(token) {
		return s.broker.Tokens.Verify(ctx, token)
	}
	who, s.device, err = s.broker.Devices.Hold(ctx, token, func() { s.end(revoked) })
	return who, err
}
