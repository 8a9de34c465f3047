package ingest

import (
	"bytes"
	"cmp"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"tiffin/internal/wire"
)

// An osmAndReport is one request of the OsmAnd protocol, which Traccar Client speaks in three ways: version 7 with a
// query, 9 with JSON and 10 with a form.
type osmAndReport struct {
	device string
	fix    *reading // nil in a heartbeat, and the like
	fault  wire.Reason
}

func parseOsmAnd(query string, body []byte, now int64) osmAndReport {
	if body = bytes.TrimSpace(body); bytes.HasPrefix(body, []byte("{")) {
		report := parseOsmAndJSON(body, now)
		report.device = cmp.Or(parseOsmAnd(query, nil, now).device, report.device)
		return report
	}
	form, _ := url.ParseQuery(string(body) + "&" + query) // a pair that is broken is left out
	report := osmAndReport{device: cmp.Or(form.Get("id"), form.Get("deviceid"))}
	lat, lon, _ := strings.Cut(form.Get("location"), ",")
	if lat, lon = cmp.Or(form.Get("lat"), lat), cmp.Or(form.Get("lon"), lon); lat == "" && lon == "" {
		return report
	}
	if valid, err := strconv.ParseBool(form.Get("valid")); err == nil && !valid {
		report.fault = wire.NotValid
		return report
	}
	const knot = 1852.0 / 3600
	r := &reading{
		TS: osmAndTime(form.Get("timestamp"), now), Lat: number(lat), Lon: number(lon), Acc: unlessZero(number(form.Get("accuracy"))),
		Speed: number(form.Get("speed")) * knot, Bearing: number(cmp.Or(form.Get("bearing"), form.Get("heading"))),
	}
	if len(body) == 0 { // version 7
		r.Speed, r.Bearing = unlessZero(r.Speed), unlessZero(r.Bearing)
	}
	report.fix = r
	return report
}

func parseOsmAndJSON(body []byte, now int64) osmAndReport {
	var sent struct {
		DeviceID string `json:"device_id"`
		Location struct {
			Timestamp string
			Coords    struct{ Latitude, Longitude, Accuracy, Speed, Heading float64 }
		}
	}
	c, nan := &sent.Location.Coords, math.NaN()
	c.Latitude, c.Longitude, c.Accuracy, c.Speed, c.Heading = nan, nan, nan, nan, nan
	if json.Unmarshal(body, &sent) != nil {
		return osmAndReport{device: sent.DeviceID, fault: wire.WrongFormat}
	}
	return osmAndReport{device: sent.DeviceID, fix: &reading{
		TS: osmAndTime(sent.Location.Timestamp, now), Lat: c.Latitude, Lon: c.Longitude, Acc: unlessZero(c.Accuracy), Speed: c.Speed, Bearing: c.Heading,
	}}
}

// format is a Format that needs no payload.
func (r osmAndReport) format(m *Message, _ []byte, now int64) wire.Reason {
	if r.fix != nil {
		m.Entries = append(m.Entries, r.fix.entry(now))
	}
	return r.fault
}

// osmAndTime takes a time without a zone as UTC, and no time at all as now.
func osmAndTime(text string, now int64) float64 {
	if text == "" {
		return float64(now)
	}
	if len(text) > len(time.DateOnly) && text[len(time.DateOnly)] == ' ' {
		text = strings.Replace(text, " ", "T", 1)
	}
	text = strings.Replace(text, " ", "+", 1) // a zone's, which was not escaped
	for _, zone := range []string{"Z07:00", "Z0700", ""} {
		if t, err := time.Parse("2006-01-02T15:04:05"+zone, text); err == nil {
			return float64(t.UnixMilli())
		}
	}
	return epochMillis(number(text))
}

func number(text string) float64 {
	if v, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
		return v
	}
	return math.NaN()
}
