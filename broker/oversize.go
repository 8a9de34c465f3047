package broker

import (
	"strings"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/internal/wire"
)

// An oversize is a message from OwnTracks that is over the size limit, as one with a photo can be. It is refused without
// being held. Closing the connection would have the app send it again for ever, ahead of all its fixes.
type oversize struct {
	packets.Packet     // with no payload
	left           int // bytes that are still to come
}

// mayPassOver is false for an app that logs in with a token and speaks MQTT 5, as that is told the limit.
func (s *session) mayPassOver(head byte) bool {
	return head>>4 == packets.Publish && (s.device != nil || s.track != nil && s.version < 5)
}

// passOver starts to discard the PUBLISH that b begins with, or ends the session if it is not from OwnTracks. It returns
// false if too little has come to tell.
func (s *session) passOver(b []byte, body, size int, now time.Time) (decided bool) {
	const enough = 1024                      // bytes, for the topic and the packet id
	pk := packets.Packet{ProtocolVersion: 4} // which reads nothing after those
	switch err := decode(&pk, b[0], b[body:min(len(b), size, enough)]); {
	case err != nil && len(b) < min(size, enough):
		return false
	case err != nil || !strings.HasPrefix(pk.TopicName, ownTracksTopics):
		s.end(tooLarge)
	default:
		s.oversize = &oversize{packets.Packet{FixedHeader: pk.FixedHeader, PacketID: pk.PacketID}, size}
		s.charge(size, now)
	}
	return true
}

// discard returns what follows the oversize packet in b, and acknowledges that once all of it has come.
func (s *session) discard(b []byte, now time.Time) (rest []byte) {
	o := s.oversize
	n := min(o.left, len(b))
	if o.left -= n; o.left == 0 {
		s.oversize = nil
		s.refuse(&o.Packet, packets.CodeSuccess.Code, wire.WrongFormat, now)
	}
	return b[n:]
}
