package broker

import (
	"context"
	"strings"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

const maxAliases = 16

// publish takes a message in. The retain flag means nothing: a snapshot is always the present.
func (s *session) publish(pk *packets.Packet, now time.Time, mayBlock bool) (handled bool) {
	name, code := s.topicName(pk)
	if code.Code != 0 {
		s.end(protocolError(code))
		return true
	}
	rider, ok := riderOfFixTopic(name)
	track := s.track
	if own := track != nil && rider == s.who.ID; !ok || !own && (s.who.Role != auth.Service || !wire.ValidID(rider)) {
		s.deny(pk, now)
		return true
	}
	if track == nil {
		track = s.broker.Ingest.Loaded(rider)
	}
	var message *ingest.Message
	if track != nil {
		message = track.TryJudge(pk.Payload, now.UnixMilli())
	}
	if message == nil {
		if !mayBlock {
			return false
		}
		if message = s.judge(rider, pk.Payload); message == nil {
			if pk.FixedHeader.Qos > 0 {
				s.owe(pk, 0, &ingest.Message{}) // for ever
				s.endSoon()
			}
			return true
		}
	}
	if pk.FixedHeader.Qos == 0 {
		_ = message.Record(nil) // nothing was promised, and the journal counts what it turns away
	} else if message.Record(s.owe(pk, packets.CodeSuccess.Code, message)) != nil {
		s.endSoon()
	}
	return true
}

// judge is the way that may wait for a store. It returns nil if the store is away.
func (s *session) judge(rider string, payload []byte) *ingest.Message {
	if s.ending { // the message will come again, and waiting would only hold up the live fixes behind it
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	track, err := s.broker.Ingest.Load(ctx, rider)
	var message *ingest.Message
	if err == nil {
		message, err = track.Judge(ctx, payload, time.Now().UnixMilli())
	}
	if err != nil {
		complain("cannot judge a rider's fixes", err)
	}
	return message
}

// topicName is the topic that a PUBLISH means, by name or by alias.
func (s *session) topicName(pk *packets.Packet) (string, packets.Code) {
	code, alias := pk.PublishValidate(maxAliases), pk.Properties.TopicAlias
	switch {
	case code.Code != 0 || alias == 0:
		return pk.TopicName, code
	case pk.TopicName == "" && s.aliases[alias] == "":
		return "", packets.ErrProtocolViolationNoTopic
	case pk.TopicName != "":
		if s.aliases == nil {
			s.aliases = map[uint16]string{}
		}
		s.aliases[alias] = strings.Clone(pk.TopicName)
	}
	return s.aliases[alias], code
}

// deny drops a message that the client has no right to publish. It is still acknowledged, with a reason code if the
// client speaks MQTT 5: an older one that is disconnected sends it again for ever, and nothing behind it gets through.
func (s *session) deny(pk *packets.Packet, now time.Time) {
	denials.WithLabelValues("publish").Inc()
	if s.track != nil {
		s.track.Refuse(wire.WrongTopic, now.UnixMilli())
	}
	if pk.FixedHeader.Qos > 0 {
		s.owe(pk, packets.ErrNotAuthorized.Code, &ingest.Message{Unreadable: wire.WrongTopic})()
	}
}
