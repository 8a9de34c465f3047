package trace

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

// Every spelling is of these two fixes, taken on 14 March 2026 at 13:30:05 and 13:30:09.5 UTC.
const (
	bare2 = `[{"ts":1773495005000,"lat":17.7254,"lon":-83.3},{"ts":1773495009500,"lat":17.7255,"lon":-83.301}]`
	full2 = `[{"ts":1773495005000,"lat":17.7254,"lon":-83.3,"acc":1414,"speed":5,"bearing":90},{"ts":1773495009500,"lat":17.7255,"lon":-83.301}]`
	clean = "ts,lat,lon,acc,speed,bearing\n1773495005000,17.7254,-83.3,1414,5,90\n1773495009500,17.7255,-83.301,,,\n"
)

func at(first, second string) string {
	return fmt.Sprintf("time;lat;lon\n%s;17.7254;-83.3\n%s;17.7255;-83.301\n", first, second)
}

func gpx(kind, extra string) string {
	return strings.ReplaceAll(`<?xml version="1.0" encoding="ISO-8859-1"?>
<gpx><metadata><time>2020-01-01T00:00:00Z</time></metadata><trk><name>Caf`+"\xe9"+` & back</name><trkseg>
<PT lat="17.7254" lon="-83.3"><ele>4</ele><time> 2026-03-14T19:00:05+05:30 </time>`+extra+`</PT></trkseg><trkseg>
<g:PT lon='-83.301' lat='17.7255'><g:time><![CDATA[2026-03-14T13:30:09.500]]></g:time></g:PT></trkseg></trk></gpx>`, "PT", kind)
}

var utf16, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))

var spellings = map[string][]string{
	full2: {
		clean, utf16, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, ",", " | "),
		"sep=,\nSaturday's ride, \"lat\n\n,,,\n" + strings.Replace(clean, "90\n", "90,,\n , ,\n\nTS,LAT,LON\n", 1),
		"Speed (km/h);Längengrad;Longitude;LATITUDE;Time [s];Accuracy (m);Heading\nNA;x;−83,301;17,7255;1.773.495.009,5;-1;\n18;x;-83,3;17,7254;1773495005;1.414;90,0",
		`write_ts,ts,lat,lon,accuracy_m,speed_mps,bearing` + "\n" + `1,"1,77,34,95,005",17.7254° N,83.3 W,"1,414",5,90` + "\n" + `1,1773495009500000, "17.7255",="-83.301"`,
		strings.NewReplacer("speed", "Speed (km/hr)", ",5,", ",18,").Replace(clean),
		strings.Replace(clean, "1414,5,90", "1414 m,18km/h,90°", 1), strings.NewReplacer("bearing\n", "bearing\nms,°,°,m,km/h,°\n", ",5,", ",18,").Replace(clean),
		gpx("trkpt", `<course>90</course><extensions><x:speed>5</x:speed><accuracy>1414</accuracy></extensions>`),
		strings.Replace(gpx("trkpt", `<course>90</course><speed>5</speed><hacc>1414</hacc>`), "<trk>", `<wpt lat="1" lon="1"><time>2026-03-14T13:30:00Z</time><speed>9</speed></wpt><trk>`, 1),
	},
	bare2: {
		gpx("rtept", ""), gpx("wpt", "<hdop>3</hdop>"),
		at("2026-03-14T13:30:05Z", "2026-03-14 19:00:09.5+0530"), at("2026/03/14 13:30:05 UTC", "2026-03-14 13:30:09,500"),
		at("14/03/2026 13:30:05", "14.03.26 13:30:09.5"), at("3/14/2026 1:30:05 pm", "3/14/26, 1:30:09.5\u202fPM"),
		at("14-Mar-26 13:30:05", "March 14, 2026 13:30:09.5"), at("Sat, 14 Mar 2026 13:30:05 GMT", "20260314T133009.5Z"),
		"TIME,LATITUDE,N/S,LONGITUDE,E/W\n1773495005,17.7254,N,83.3,W\n1773495009.5,17.7255,N,-83.301,w",
		"Date,Time (UTC),Lat,Lng\n2026-03-14,13:30:05,17.7254,-83.3\n2026-03-14,13:30:09.5,17.7255,-83.301",
	},
}

func fixesOf(t *testing.T, text string, options Options) (*Trace, string) {
	t.Helper()
	trace, err := Read(strings.NewReader(text), options)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	fixes, _ := json.Marshal(trace.Fixes)
	return trace, string(fixes)
}

func TestAFileIsTheSameHoweverItWasSaved(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range texts {
			if trace, got := fixesOf(t, text, Options{}); got != want || trace.Skipped > 0 {
				t.Errorf("%q\nread as %s, with %v", text, got, trace.Causes)
			}
		}
	}
}

func TestOptionsSettleTheZoneAndTheOrderOfADate(t *testing.T) {
	text := at("03/04/2026 05:30:00", "03/04/2026 05:30:01")
	for dates, want := range map[string]string{"dmy": "2026-04-03T00:00:00Z", "mdy": "2026-03-04T00:00:00Z"} {
		if trace, _ := fixesOf(t, text, Options{dates, time.FixedZone("", 19800)}); stamp(trace.Fixes[0].TS) != want || trace.Zoneless {
			t.Errorf("as %s it is %+v", dates, trace)
		}
	}
	if trace, _ := fixesOf(t, at("12/01/2026 23:59:59", "13/01/2026 00:00:00"), Options{}); trace.Fixes[1].TS-trace.Fixes[0].TS != 1000 || !trace.Zoneless {
		t.Errorf("a later date did not settle an earlier: %+v", trace)
	}
}

func TestAFileThatCannotBeTrustedGetsItsCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n": "empty", "PK\x03\x04\x14\x00": "not text", "<kml></kml>": "no GPX track", "a,b\n1,2": "CSV header", "lat,lon\n1,2": "line 1: no column is headed as the time",
		"time,lat,lon,lat\n": `two columns are headed "lat"`, "ts,lat,lon\n": "no fix",
		at("03/04/2026 10:00:00", "03/04/2026 10:00:01"): "line 2: \"03/04/2026\" may have the day or the month first",
		at("1.7735E+12", "1.7735E+12"):                   "rounded", at("14/03/2026 13:30", "14/03/2026 13:30"): "rounded",
		at("0", "4"): `line 2: the time "0" is neither`, at("13:30:05", "13:30:09"): "is neither", at("2026-03-14 13:30:05 IST", ""): "is neither",
		"ts,lat,lon\n1773495005,17,7254,83,3": "5 values for 3 headings", `<gpx><trkpt lat="1" lon="2"/></gpx>`: "there is no time",
	} {
		if _, err := Read(strings.NewReader(text), Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q got %v", text, err)
		}
	}
}

func TestABadPointCostsOnlyItself(t *testing.T) {
	for text, want := range map[string]string{
		"Title\n" + strings.Replace(clean, "90\n", "90\n1773495006000,97.1,83\n", 1):                   `line 4: the latitude "97.1"`,
		clean + "1773495010000,17.7,83,\"8\n1773495011000,17.7,83\n":                                   "line 4: a quotation mark",
		strings.TrimSuffix(gpx("trkpt", ""), "</trkseg></trk></gpx>") + "\n" + `<trkpt lat="1" lon="2`: "line 5: the XML breaks off",
	} {
		if trace, _ := fixesOf(t, text, Options{}); len(trace.Fixes) != 2 || trace.Skipped != 1 || !strings.HasPrefix(trace.Causes[0].Error(), want) {
			t.Errorf("%q read as %+v", text, trace)
		}
	}
}

func TestTimesAreKeptOnlyIfTheServerWouldTakeThem(t *testing.T) {
	const now, hour, day = 1_800_000_000_000, 3_600_000, 86_400_000
	for _, c := range []struct {
		times      string
		speed      float64
		zoneless   bool
		end, moved int64
	}{
		{"auto", 0, false, now - day, 0},
		{"auto", 0, false, now - 8*day, 8 * day},
		{"auto", 0, false, now + hour, -hour},
		{"auto", 0, true, now - day, day},
		{"auto", 1, false, now - day, day + hour},
		{"auto", 60, false, now - day, day + 60_000},
		{"auto", 0.5, false, now - day, day + hour},
		{"now", 0, false, now - day, day},
		{"keep", 60, false, now - day, 0},
	} {
		// Strays on both sides must not count.
		trace := Trace{Zoneless: c.zoneless, Fixes: []wire.Fix{{TS: c.end - 30*day}, {TS: c.end - hour}, {TS: c.end}, {TS: c.end + 900*day}}}
		if s, err := trace.schedule(c.times, c.speed, now); err != nil || s.moved != c.moved || s.due(c.end+900*day) != s.due(c.end) {
			t.Errorf("%+v got %+v, %v", c, s, err)
		}
	}
}

func TestRealTracesAreReadWhole(t *testing.T) {
	for _, file := range need.Dataset(t, "gps/*.csv") {
		text, _ := os.ReadFile(file)
		if trace, _ := fixesOf(t, string(text), Options{}); len(trace.Fixes) != strings.Count(string(text), "\n")-1 || trace.Fixes[0].Acc < 0 {
			t.Errorf("%s has %d fixes, and %v", file, len(trace.Fixes), trace.Causes)
		}
	}
}

func FuzzWhateverIsReadIsOnTheGlobeAndInOrder(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := Read(strings.NewReader(text), Options{})
		if err != nil {
			return
		}
		for i, fix := range trace.Fixes {
			if !(fix.Lat*fix.Lat <= 90*90 && fix.Lon*fix.Lon <= 180*180) || fix.TS < trace.Fixes[max(i-1, 0)].TS {
				t.Errorf("read %+v", trace.Fixes)
			}
		}
	})
}

func BenchmarkReading(b *testing.B) {
	for name, row := range map[string]string{
		"csv": "2026-03-14 13:30:05,17.7254,83.3\n", "bad": "14 Smarch 2026,17.7254,83.3\n",
		"gpx": `<trkpt lat="17.7254" lon="83.3"><ele>4</ele><time>2026-03-14T13:30:05Z</time></trkpt>`,
	} {
		for _, rows := range []int{10_000, 100_000} {
			text := strings.Repeat(row, rows)
			if name != "gpx" {
				text = "time,lat,lon\n" + text
			}
			b.Run(fmt.Sprint(name, rows), func(b *testing.B) {
				for b.Loop() {
					_, _ = Read(strings.NewReader(text), Options{})
				}
			})
		}
	}
}
