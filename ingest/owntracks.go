package ingest

import (
	"bytes"
	"math"

	json "github.com/goccy/go-json"

	"tiffin/internal/wire"
)

// OwnTracks is the Format of that app, over MQTT and HTTP alike. Only a location is a fix, though others have a place.
func OwnTracks(m *Message, payload []byte, now int64) wire.Reason {
	if len(bytes.TrimSpace(payload)) == 0 { // it clears a retained message
		return 0
	}
	nan := math.NaN()
	sent := struct {
		Type                         string `json:"_type"`
		Tst, Lat, Lon, Acc, Vel, Cog float64
	}{"", nan, nan, nan, nan, nan, nan}
	err := json.Unmarshal(payload, &sent)
	switch {
	case sent.Type == "encrypted":
		return wire.Encrypted
	case sent.Type != "" && sent.Type != "location":
		return 0
	case err != nil || sent.Type == "":
		return wire.WrongFormat
	}
	const kmPerHour = 1 / 3.6
	r := reading{TS: epochMillis(sent.Tst), Lat: sent.Lat, Lon: sent.Lon, Acc: unlessZero(sent.Acc), Speed: sent.Vel * kmPerHour, Bearing: sent.Cog}
	m.Entries = append(m.Entries, r.entry(now))
	return 0
}

// epochMillis takes seconds or milliseconds.
func epochMillis(t float64) float64 {
	if t < 1e11 {
		return math.Round(t * 1000)
	}
	return t
}

// unlessZero is for an app that writes 0 for what it does not know.
func unlessZero(v float64) float64 {
	if v == 0 {
		return math.NaN()
	}
	return v
}
