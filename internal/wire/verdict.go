package wire

import (
	"fmt"
	"slices"
	"strings"
)

// A Verdict is what became of a fix. The numbers are stored: only ever add to the end.
type Verdict uint8

// The verdicts.
const (
	Live      Verdict = iota + 1 // sound, and the rider's new position
	Late                         // sound, but not newer than the position
	Duplicate                    // the same ts again
	Suspect                      // kept in history, never shown
	Refused                      // not kept
)

var verdicts = [...]string{Live: "live", Late: "late", Duplicate: "duplicate", Suspect: "suspect", Refused: "refused"}

func (v Verdict) String() string { return verdicts[v] }

// MarshalText gives the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name.
func (v *Verdict) UnmarshalText(text []byte) error {
	i := slices.Index(verdicts[:], string(text))
	if i < 1 {
		return fmt.Errorf("%q is not a verdict", text)
	}
	*v = Verdict(i)
	return nil
}

// A Reason says why a fix is suspect or refused. The numbers are stored: only ever add to the end.
type Reason uint8

// The reasons.
const (
	TooFast Reason = iota + 1
	TooCoarse
	NotJSON
	NotAFix
	TooMany
	NoTime
	NoPlace
	NoSignal
	OffTheMap
	Seconds
	Future
	TooOld
	OffShift
	WrongTopic
	WrongFormat
	Encrypted
	NotValid
)

// Each text is a stable code, a colon, and words for a person. None needs escaping in JSON, XML or CSV.
var reasons = [...]string{
	TooFast:     "too_fast: reaching it needs an impossible speed",
	TooCoarse:   "too_coarse: its accuracy is worse than 200 m",
	NotJSON:     "not_json: the message is neither valid JSON nor tiffin.Fixes of version 1 in protobuf",
	NotAFix:     "not_a_fix: a fix is an object in which ts lat lon acc speed and bearing are numbers",
	TooMany:     "too_many: a message may hold at most 50000 fixes",
	NoTime:      "no_time: ts is missing",
	NoPlace:     "no_place: lat or lon is missing",
	NoSignal:    "no_signal: invalid because lat and lon are both 0",
	OffTheMap:   "off_the_map: invalid because lat is beyond 85.05112878 or lon beyond 180 degrees",
	Seconds:     "seconds: ts looks like seconds but must be epoch milliseconds",
	Future:      "future: ts is over 2 minutes in the future; check the clock and that ts is in milliseconds",
	TooOld:      "too_old: ts is over 7 days old; check the clock and that ts is in milliseconds",
	OffShift:    "off_shift: it was not taken during a shift",
	WrongTopic:  "wrong_topic: a rider may publish only to riders/{their id}/fix",
	WrongFormat: "wrong_format: the message is broken or too large or not in the format of the app that this address is for",
	Encrypted:   "encrypted: the server cannot read it; clear the encryption key in OwnTracks",
	NotValid:    "not_valid: the sender marked it as not valid",
}

// LastReason is the highest.
const LastReason = Reason(len(reasons) - 1)

func (r Reason) String() string { return reasons[r] }

// MarshalText gives the reason's code and words.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a reason by its code alone, so that its words may change.
func (r *Reason) UnmarshalText(text []byte) error {
	code, _, _ := strings.Cut(string(text), ":")
	i := slices.IndexFunc(reasons[:], func(known string) bool { return strings.HasPrefix(known, code+":") })
	if i < 1 {
		return fmt.Errorf("%q is not a reason", text)
	}
	*r = Reason(i)
	return nil
}

// A Result is a verdict, with its reason if it has one.
type Result struct {
	Verdict Verdict `json:"verdict" enum:"live,late,duplicate,suspect,refused"`
	Reason  Reason  `json:"reason,omitempty" doc:"For suspect and refused: a stable code, a colon, and the cause in words."`
}
