package broker

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// carrying are stores in which the rider is 1 km west of the door, where their rate is hardest to work out.
type carrying struct{ *stores }

func (carrying) CarriedBy(_ context.Context, rider string) ([]wire.Order, error) {
	return []wire.Order{{ID: "o1", Version: 1, State: wire.PickedUp, Rider: rider, Dropoff: wire.Place{Lat: 17.7254, Lon: 83.31}}}, nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkFix is one live fix at QoS 1, from its bytes to its PUBACK's, without the socket and the disk.
func BenchmarkFix(b *testing.B) {
	const v = speaker(5)
	between := func(before, after string) func([]byte, int64) []byte {
		return func(text []byte, ts int64) []byte {
			return append(strconv.AppendInt(append(text, before...), ts, 10), after...)
		}
	}
	json := between(`{"ts":`, `,"lat":17.725401,"lon":83.301287,"acc":8,"speed":5.2,"bearing":90}`)
	protobuf := func(text []byte, ts int64) []byte {
		text = append(text, 0x08, 1)
		for field, zigzag := range [...]int64{2 * ts, 2 * 17_725_401, 2 * 83_301_287, 81, 53, 91} {
			text = binary.AppendUvarint(append(text, byte(field+2)<<3), uint64(zigzag))
		}
		return text
	}
	for _, c := range []struct {
		name, topic string
		payload     func([]byte, int64) []byte
		paced       bool
		properties  []byte
	}{
		{"json", "riders/r1/fix", json, false, nil},
		{"json+rate", "riders/r1/fix", json, true, nil},
		{"protobuf", "riders/r1/fix", protobuf, false, nil},
		{"protobuf+verdicts", "riders/r1/fix", protobuf, false, slices.Concat([]byte{0x26}, str("verdicts"), str(""))},
		{"owntracks", "owntracks/r1/phone", between(`{"_type":"location","tst":`, `,"lat":17.725401,"lon":83.301287,"acc":8,"vel":19,"cog":90}`), false, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			limits := roomy
			limits.Rate = 1e9
			broker, stores := newRig(limits)
			broker.Orders = carrying{stores}
			phone, ts := dial(broker), time.Now().Add(-24*time.Hour).UnixMilli()
			if phone.send(v.connect(auth.Rider, "r1", 0, time.Hour)); c.paced {
				phone.send(v.subscribe("riders/r1/inbox"))
			}
			size := len(c.payload(nil, ts))
			packet := v.publish(c.topic, 1, 1, string(make([]byte, size)), c.properties...)
			b.ReportAllocs()
			start := cpuTime()
			for b.Loop() {
				ts++
				c.payload(packet[len(packet)-size:][:0], ts)
				stores.kept, phone.got = stores.kept[:0], phone.got[:0]
				if phone.handler.Feed(packet, time.Now()) || len(stores.kept) != 1 {
					b.Fatalf("the fix was not taken: %q", phone.got)
				}
			}
			b.ReportMetric(float64(cpuTime()-start)/float64(b.N), "cpu-ns/fix")
		})
	}
}
