package tiffin

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/paho"
	"google.golang.org/protobuf/proto"

	"tiffin/mobile-sdk-go/internal/link"
	"tiffin/mobile-sdk-go/internal/outbox"
	"tiffin/mobile-sdk-go/tiffinpb"
)

const (
	liveAfterGap         = 3 // fixes: as many as the server needs to believe a rider who has moved far
	fewestSent, mostSent = 64, 512
	slowBatch            = time.Second // a batch holds up the live fix behind it

	packetOverhead, widestFix = 600, 35 // bytes at most, with the longest id
)

// Record puts a fix in the outbox, and never waits for the network. at is when it was taken, by the phone's clock, or 0
// for now. accuracy is in metres, speed in m/s and bearing in degrees; a negative one means unknown.
func (r *Rider) Record(at int64, lat, lon, accuracy, speed, bearing float64) error {
	if !(math.Abs(lat) <= 90 && math.Abs(lon) <= 180) { // nor NaN
		return errors.New("a fix's latitude must be from -90 to 90, and its longitude from -180 to 180")
	}
	return r.outbox.AddFix(outbox.Fix{
		Stamp: r.stamp(at), Lat: int32(math.Round(lat * tiffinpb.PerDegree)), Lon: int32(math.Round(lon * tiffinpb.PerDegree)),
		Acc: measure(accuracy * tiffinpb.PerMetre), Speed: measure(speed * tiffinpb.PerMetrePerSecond), Bearing: measure(bearing * tiffinpb.PerBearingDegree),
	})
}

func measure(v float64) uint32 {
	if v >= 0 {
		return uint32(math.Round(min(v, math.MaxInt32))) + 1
	}
	return tiffinpb.Unknown
}

// sendFixes sends new fixes and the backlog by turns, the new first. The backlog goes in batches sized to the link.
func (r *Rider) sendFixes(s *link.Session) error {
	var backlogTo int64 // a Seq
	if newest := r.outbox.Newest(liveAfterGap, 0); len(newest) > 0 {
		backlogTo = newest[0].Seq - 1
	}
	most := max(min(mostSent, (s.Largest-packetOverhead)/widestFix), 1) // or the server would hang up, every time
	for size := fewestSent; ; {
		changed := r.outbox.Changed()
		live, backlog := r.outbox.Newest(most, backlogTo), r.outbox.Oldest(min(size, most), backlogTo)
		// The server refuses, for good, the fixes of a shift that it has not heard of.
		if len(live)+len(backlog) == 0 || slices.ContainsFunc(r.outbox.Taps(), func(t outbox.Tap) bool { return t.Type == startShift }) {
			select {
			case <-changed:
				continue
			case <-s.Context.Done():
				return nil
			}
		}
		if len(live) > 0 {
			if err := r.publish(s, live); err != nil {
				return err
			}
			backlogTo = live[len(live)-1].Seq
		}
		if began := time.Now(); len(backlog) > 0 {
			if err := r.publish(s, backlog); err != nil {
				return err
			}
			if time.Since(began) < slowBatch {
				size = min(2*size, mostSent)
			} else {
				size = max(size/2, fewestSent)
			}
		}
	}
}

func (r *Rider) publish(s *link.Session, fixes []outbox.Fix) error {
	var ask paho.UserProperties
	if r.config.CountVerdicts {
		ask.Add("verdicts", "")
	}
	ack, err := s.Publish("riders/"+r.id+"/fix", encode(fixes), ask)
	if err != nil {
		return err
	}
	if code, detail, ok := strings.Cut(ack.ReasonString, ": "); ok {
		r.report(Problem{Kind: "fix", Code: code, Detail: detail})
	}
	r.count(ack.User.Get("verdicts"))
	r.outbox.FixesDone(fixes)
	return nil
}

func encode(fixes []outbox.Fix) []byte {
	m := tiffinpb.Fixes{Version: tiffinpb.Version}
	var last outbox.Fix
	for _, f := range fixes {
		m.Ts, m.Lat, m.Lon = append(m.Ts, f.Time-last.Time), append(m.Lat, int64(f.Lat-last.Lat)), append(m.Lon, int64(f.Lon-last.Lon))
		m.Acc, m.Speed, m.Bearing = append(m.Acc, f.Acc), append(m.Speed, f.Speed), append(m.Bearing, f.Bearing)
		last = f
	}
	for _, column := range []*[]uint32{&m.Acc, &m.Speed, &m.Bearing} {
		if slices.Max(*column) == tiffinpb.Unknown {
			*column = nil
		}
	}
	payload, _ := proto.Marshal(&m) // only integers
	return payload
}

// Verdicts counts what the server made of the fixes since NewRider, if Config.CountVerdicts was set. It is a JSON object
// such as {"live": 40, "suspect too_fast": 1}.
func (r *Rider) Verdicts() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	text, _ := json.Marshal(r.verdicts) // only integers and strings
	return string(text)
}

func (r *Rider) count(tally string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for verdict, n := range *decode[map[string]int]([]byte(tally)) {
		r.verdicts[verdict] += n
	}
}
