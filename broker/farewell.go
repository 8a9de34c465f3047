package broker

import (
	"fmt"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/internal/auth"
)

// A farewell is why a connection ends.
type farewell struct {
	name    string // in metrics
	code    byte   // in MQTT 5's CONNACK or DISCONNECT; 0 sends none
	connack byte   // in MQTT 3's CONNACK; 0 sends none
	words   string // for the client, and for support
}

// Overload is always "unavailable", which clients retry, and never "bad credentials", which they don't.
var (
	clientLeft     = &farewell{"client_left", 0, 0, "the client disconnected"}
	connectionLost = &farewell{"connection_lost", 0, 0, "the network connection was lost"}
	noConnect      = &farewell{"no_connect", 0, 0, "no CONNECT came in time"}
	crowdedOut     = &farewell{"crowded_out", 0, 0, "too many connections have not logged in"}
	silent         = &farewell{"keep_alive", packets.ErrKeepAliveTimeout.Code, 0, "nothing came within the keep-alive time"}
	replaced       = &farewell{"replaced", packets.ErrSessionTakenOver.Code, 3, "a newer connection has the same client id"}
	tooSlow        = &farewell{"too_slow", packets.ErrQuotaExceeded.Code, 0, "the client does not take its messages"}
	malformed      = &farewell{"malformed", packets.ErrMalformedPacket.Code, 0, "a packet was malformed"}
	violation      = &farewell{"protocol_error", packets.ErrProtocolViolation.Code, 0, "a packet broke the protocol"}
	tooLarge       = &farewell{"too_large", packets.ErrPacketTooLarge.Code, 0, "a packet was over the size limit"}
	badVersion     = &farewell{"bad_version", packets.ErrUnsupportedProtocolVersion.Code, 1, "the server speaks MQTT 3.1, 3.1.1 and 5"}
	noClientID     = &farewell{"no_client_id", packets.ErrClientIdentifierNotValid.Code, 2, "a client without an id must ask for a clean session"}
	badAuthMethod  = &farewell{"bad_auth_method", packets.ErrBadAuthenticationMethod.Code, 5, "send the token as the password"}
	badToken       = &farewell{"bad_token", packets.ErrBadUsernameOrPassword.Code, 4, "the password is not a valid token"}
	tokenExpired   = &farewell{"token_expired", packets.ErrNotAuthorized.Code, 5, "the token has expired"}
	revoked        = &farewell{"revoked", packets.ErrNotAuthorized.Code, 5, auth.ErrRevoked.Error()}
	serverFull     = &farewell{"server_full", packets.ErrServerUnavailable.Code, 3, "the server has all the connections it can hold"}
	overShare      = &farewell{"over_share", packets.ErrServerUnavailable.Code, 3, "this token has too many connections"}
	unavailable    = &farewell{"unavailable", packets.ErrServerBusy.Code, 3, "a store or the identity provider is unavailable"}
	shuttingDown   = &farewell{"shutting_down", packets.ErrServerShuttingDown.Code, 3, "the server is shutting down"}
)

// because adds the particular cause. That may quote the client at any length, and an MQTT string has a limit.
func (f farewell) because(cause error) *farewell {
	f.words += fmt.Sprintf(": %.200s", cause)
	return &f
}

// protocolError keeps mochi's own reason code, which may be a more exact one.
func protocolError(code packets.Code) *farewell {
	f := violation.because(code)
	f.code = code.Code
	return f
}

// packet is what tells a client of the farewell, if its version has a way to.
func (f *farewell) packet(version byte, connected bool) (pk packets.Packet, ok bool) {
	pk = packets.Packet{ReasonCode: f.code, Properties: packets.Properties{ReasonString: f.words}}
	if connected {
		pk.FixedHeader.Type = packets.Disconnect
		return pk, version == 5 && f.code != 0
	}
	pk.FixedHeader.Type = packets.Connack
	if version != 5 {
		pk.ReasonCode = f.connack
	} else if f.connack == packets.Err3ServerUnavailable.Code {
		pk.ReasonCode = packets.ErrServerUnavailable.Code
	}
	return pk, pk.ReasonCode != 0
}
