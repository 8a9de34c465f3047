package wire

import (
	"strconv"
	"time"
)

// Limits on the times that clients state, in milliseconds.
const (
	FreshFor = int64(30 * time.Second / time.Millisecond)   // a rider is fresh while their position is younger
	MaxAhead = int64(2 * time.Minute / time.Millisecond)    // how far ahead of the server a clock may run
	MaxAge   = int64(7 * 24 * time.Hour / time.Millisecond) // the oldest backlog
)

// Unknown is the accuracy, speed or bearing of a fix that came without one.
const Unknown = -1

// A Fix is one GPS reading.
type Fix struct {
	TS int64 `json:"ts" doc:"When it was taken, in epoch milliseconds."`
	Place
	Acc     float32 `json:"acc,omitempty" doc:"Accuracy in metres."`
	Speed   float32 `json:"speed,omitempty" doc:"Metres a second."`
	Bearing float32 `json:"bearing,omitempty" doc:"Degrees clockwise from north."`
}

// Fresh reports whether a rider at this position counts as being there now.
func (f Fix) Fresh(now int64) bool { return now-f.TS < FreshFor }

// InSeconds reports whether a time that should be in milliseconds was evidently given in seconds.
func InSeconds(ts int64) bool { return 1e9 <= ts && ts < 1e10 }

// AppendMembers appends the members of the fix's JSON object, without braces, leaving out what is unknown.
func (f Fix) AppendMembers(b []byte) []byte {
	b = strconv.AppendInt(append(b, `"ts":`...), f.TS, 10)
	b = strconv.AppendFloat(append(b, `,"lat":`...), f.Lat, 'f', -1, 64)
	b = strconv.AppendFloat(append(b, `,"lon":`...), f.Lon, 'f', -1, 64)
	b = AppendKnown(b, `,"acc":`, f.Acc)
	b = AppendKnown(b, `,"speed":`, f.Speed)
	return AppendKnown(b, `,"bearing":`, f.Bearing)
}

// AppendKnown appends label and v, unless v is Unknown.
func AppendKnown(b []byte, label string, v float32) []byte {
	if v == Unknown {
		return b
	}
	return strconv.AppendFloat(append(b, label...), float64(v), 'f', -1, 32)
}

// AppendPosition appends the message that watchers get when a rider moves to f.
func (f Fix) AppendPosition(b []byte) []byte {
	return append(f.AppendMembers(append(b, `{"type":"position",`...)), '}')
}

// MarshalJSON leaves out what is unknown, and keeps a speed or bearing of zero.
func (f Fix) MarshalJSON() ([]byte, error) {
	return append(f.AppendMembers([]byte{'{'}), '}'), nil
}

// An Entry is a fix as history keeps it.
type Entry struct {
	Fix Fix
	Result
}

// AppendMembers appends the members of the entry's JSON object, without braces.
func (e *Entry) AppendMembers(b []byte) []byte {
	b = append(append(e.Fix.AppendMembers(b), `,"verdict":"`...), e.Verdict.String()...)
	if e.Reason != 0 {
		b = append(append(b, `","reason":"`...), e.Reason.String()...)
	}
	return append(b, '"')
}
