package history

import (
	"html"
	"strconv"
	"time"

	"tiffin/internal/wire"
)

// A format writes a history as a head, its entries with a separator between them, and a foot.
type format struct {
	mediaType       string
	head            func(rider string) string
	entry           func(b []byte, e wire.Entry) []byte
	separator, foot string
}

func always(head string) func(string) string { return func(string) string { return head } }

var formats = map[string]format{
	"jsonl": {
		mediaType: "application/x-ndjson", head: always(""),
		entry: func(b []byte, e wire.Entry) []byte { return append(appendJSON(b, e), '\n') },
	},
	"geojson": {
		mediaType: "application/geo+json", head: always(`{"type":"FeatureCollection","features":[` + "\n"),
		entry: appendFeature, separator: ",\n", foot: "\n]}\n",
	},
	"gpx": {
		mediaType: "application/gpx+xml", entry: appendTrackPoint, foot: "</trkseg></trk></gpx>\n",
		head: func(rider string) string {
			return `<?xml version="1.0" encoding="UTF-8"?>` + "\n" +
				`<gpx version="1.1" creator="Tiffin" xmlns="http://www.topografix.com/GPX/1/1">` +
				"<trk><name>" + html.EscapeString(rider) + "</name><trkseg>\n"
		},
	},
	"csv": {
		mediaType: "text/csv; charset=utf-8", head: always("ts,lat,lon,acc,speed,bearing,verdict,reason,time\n"), entry: appendRow,
	},
}

func appendJSON(b []byte, e wire.Entry) []byte { return append(e.AppendMembers(append(b, '{')), '}') }

func appendFeature(b []byte, e wire.Entry) []byte {
	b = appendDegrees(b, `{"type":"Feature","geometry":{"type":"Point","coordinates":[`, e.Fix.Lon)
	b = appendDegrees(b, ",", e.Fix.Lat)
	return append(appendJSON(append(b, `]},"properties":`...), e), '}')
}

func appendTrackPoint(b []byte, e wire.Entry) []byte {
	if e.Fix.Lon == 180 { // GPX's schema stops just short of it
		e.Fix.Lon = -180
	}
	b = appendDegrees(b, `<trkpt lat="`, e.Fix.Lat)
	b = appendDegrees(b, `" lon="`, e.Fix.Lon)
	b = append(appendTime(b, `"><time>`, e.Fix.TS), "</time>"...)
	b = appendText(b, "<desc>", e.Reason.String(), "</desc>")
	return appendText(b, "<type>", e.Verdict.String(), "</type></trkpt>\n")
}

func appendRow(b []byte, e wire.Entry) []byte {
	b = strconv.AppendInt(b, e.Fix.TS, 10)
	b = appendDegrees(appendDegrees(b, ",", e.Fix.Lat), ",", e.Fix.Lon)
	for _, v := range [...]float32{e.Fix.Acc, e.Fix.Speed, e.Fix.Bearing} {
		b = wire.AppendKnown(append(b, ','), "", v)
	}
	b = append(appendText(b, ",", e.Verdict.String(), ","), e.Reason.String()...)
	return append(appendTime(b, ",", e.Fix.TS), '\n')
}

// appendText appends nothing if text is empty.
func appendText(b []byte, before, text, after string) []byte {
	if text == "" {
		return b
	}
	return append(append(append(b, before...), text...), after...)
}

func appendDegrees(b []byte, before string, v float64) []byte {
	return strconv.AppendFloat(append(b, before...), v, 'f', -1, 64)
}

func appendTime(b []byte, before string, ts int64) []byte {
	return time.UnixMilli(ts).UTC().AppendFormat(append(b, before...), "2006-01-02T15:04:05.000Z")
}
