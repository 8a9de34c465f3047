package journal

import (
	"fmt"
	"strconv"

	json "github.com/goccy/go-json"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tiffin/internal/wire"
)

// format is the "v" of every record that this version writes, and the highest that it reads.
const format = 1

var foreignRecords = promauto.NewCounter(prometheus.CounterOpts{
	Name: "tiffin_journal_foreign_records_total", Help: "Records in Kafka that no Tiffin wrote, which were passed over.",
})

func tooNew(v int) error {
	return fmt.Errorf("a record has format %d, and this tiffin reads up to %d; run a newer one", v, format)
}

// appendRecord quotes as Go does, which for the printable text of an id is also JSON.
func appendRecord(b []byte, rider string, e *wire.Entry) []byte {
	b = strconv.AppendQuote(append(b, `{"v":1,"rider":`...), rider)
	return append(e.AppendMembers(append(b, ',')), '}')
}

// decodeRecord passes over what is not one of ours, which must not stop the archive, but not over a newer format.
func decodeRecord(text []byte) (e wire.Entry, ok bool, err error) {
	r := struct {
		V       int          `json:"v"`
		TS      int64        `json:"ts"`
		Lat     float64      `json:"lat"`
		Lon     float64      `json:"lon"`
		Acc     float32      `json:"acc"`
		Speed   float32      `json:"speed"`
		Bearing float32      `json:"bearing"`
		Verdict wire.Verdict `json:"verdict"`
		Reason  wire.Reason  `json:"reason"`
	}{Acc: wire.Unknown, Speed: wire.Unknown, Bearing: wire.Unknown}
	err = json.Unmarshal(text, &r)
	if r.V > format {
		return e, false, tooNew(r.V)
	}
	if ok = err == nil && r.V == format && r.TS > 0 && r.Verdict != 0; !ok {
		foreignRecords.Inc()
	}
	return wire.Entry{
		Fix:     wire.Fix{TS: r.TS, Place: wire.Place{Lat: r.Lat, Lon: r.Lon}, Acc: r.Acc, Speed: r.Speed, Bearing: r.Bearing},
		Verdict: r.Verdict, Reason: r.Reason,
	}, ok, nil
}
