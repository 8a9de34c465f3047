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

const (
	maxAliases      = 16
	ownTracksTopics = "owntracks/"
)

// publish takes a message in. The retain flag means nothing: a snapshot is always the present.
func (s *session) publish(pk *packets.Packet, now time.Time, mayBlock bool) (handled bool) {
	name, code := s.topicName(pk)
	if code.Code != 0 {
		s.end(protocolError(code))
		return true
	}
	rider, format := s.destination(name)
	if format == nil {
		s.deny(pk, now)
		return true
	}
	track := s.track
	if track == nil {
		track = s.broker.Ingest.Loaded(rider)
	}
	var message *ingest.Message
	if track != nil && (s.device == nil || s.device.Current(now) && s.ended.Load() == nil) {
		message = track.TryJudge(format, pk.Payload, now.UnixMilli())
	}
	if message == nil {
		if !mayBlock {
			return false
		}
		if message = s.judge(rider, format, pk.Payload); message == nil {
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

// destination says whose fixes the client publishes to a topic, and in what format: nil if it may not.
func (s *session) destination(topic string) (rider string, format ingest.Format) {
	rider, isFixTopic := between(topic, "riders/", "/fix")
	switch own := s.track != nil; {
	case isFixTopic && (own && rider == s.who.ID || s.who.Role == auth.Service && wire.ValidID(rider)):
		return rider, ingest.Native
	case own && strings.HasPrefix(topic, ownTracksTopics): // whichever user and device it names
		return s.who.ID, ingest.OwnTracks
	}
	return "", nil
}

// judge is the way that may wait for a store. It returns nil if the store is away.
func (s *session) judge(rider string, format ingest.Format, payload []byte) *ingest.Message {
	if s.ending { // the message will come again, and waiting would only hold up the live fixes behind it
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if s.device != nil {
		if err := s.device.Renew(ctx, time.Now()); err != nil {
			complain("cannot check a device credential", err)
			return nil
		} else if s.ended.Load() != nil {
			return nil
		}
	}
	track, err := s.broker.Ingest.Load(ctx, rider)
	var message *ingest.Message
	if err == nil {
		message, err = track.Judge(ctx, format, payload, time.Now().UnixMilli())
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
	s.refuse(pk, packets.ErrNotAuthorized.Code, wire.WrongTopic, now)
}

// refuse acknowledges a message that was not read, and tells a rider's diagnosis why.
func (s *session) refuse(pk *packets.Packet, code byte, why wire.Reason, now time.Time) {
	if s.track != nil {
		s.track.Refuse(why, now.UnixMilli())
	}
	if pk.FixedHeader.Qos > 0 {
		s.owe(pk, code, &ingest.Message{Unreadable: why})()
	}
}
