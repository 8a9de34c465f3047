package e2e

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const markupID = `<b>&amp;"ర',]]>%`

var historyFormats = map[string]struct {
	mediaType string
	parse     func(t *testing.T, body []byte) []fix
}{
	"jsonl":   {"application/x-ndjson", parseJSONLines},
	"geojson": {"application/geo+json", parseGeoJSON},
	"gpx":     {"application/gpx+xml", parseGPX},
	"csv":     {"text/csv", parseCSV},
}

func parseJSONLines(t *testing.T, body []byte) (fixes []fix) {
	for line := range bytes.Lines(body) {
		fixes = append(fixes, decode[fix](t, line))
	}
	return fixes
}

func parseGeoJSON(t *testing.T, body []byte) (fixes []fix) {
	collection := decode[struct {
		Type     string
		Features []struct {
			Type     string
			Geometry struct {
				Type        string
				Coordinates [2]float64
			}
			Properties fix
		}
	}](t, body)
	if collection.Type != "FeatureCollection" || collection.Features == nil {
		t.Fatalf("not a collection: %.200s", body)
	}
	for _, f := range collection.Features {
		if f.Type != "Feature" || f.Geometry.Type != "Point" {
			t.Fatalf("not a point: %+v", f)
		}
		f.Properties.Lon, f.Properties.Lat = f.Geometry.Coordinates[0], f.Geometry.Coordinates[1]
		fixes = append(fixes, f.Properties)
	}
	return fixes
}

func parseGPX(t *testing.T, body []byte) (fixes []fix) {
	var gpx struct {
		XMLName xml.Name `xml:"http://www.topografix.com/GPX/1/1 gpx"`
		Name    string   `xml:"trk>name"`
		Points  []struct {
			Lat  float64   `xml:"lat,attr"`
			Lon  float64   `xml:"lon,attr"`
			Time time.Time `xml:"time"`
			Type string    `xml:"type"`
			Desc string    `xml:"desc"`
		} `xml:"trk>trkseg>trkpt"`
	}
	if must(t, xml.Unmarshal(body, &gpx)); gpx.Name != markupID {
		t.Errorf("the track is named %q", gpx.Name)
	}
	for _, p := range gpx.Points {
		fixes = append(fixes, fix{TS: p.Time.UnixMilli(), Lat: p.Lat, Lon: p.Lon, result: result{p.Type, p.Desc}})
	}
	return fixes
}

func parseCSV(t *testing.T, body []byte) (fixes []fix) {
	for _, row := range csvRows(t, body) {
		fixes = append(fixes, fix{
			TS: int64(row.number(t, "ts")), Lat: row.number(t, "lat"), Lon: row.number(t, "lon"), result: result{row["verdict"], row["reason"]},
		})
	}
	return fixes
}

// A csvRow holds its cells by their columns' names.
type csvRow map[string]string

func csvRows(t *testing.T, text []byte) (rows []csvRow) {
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	must(t, err)
	for _, record := range records[1:] {
		row := csvRow{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func (r csvRow) number(t *testing.T, column string) float64 {
	v, err := strconv.ParseFloat(r[column], 64)
	must(t, err)
	return v
}

func TestHistoryReadsTheSameInEveryFormatAndRange(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		path := "/v1/riders/" + url.PathEscape(markupID)
		d.riders.startShift(url.PathEscape(markupID))
		all := []fix{at(72*time.Hour, 17.7000001), at(time.Minute, 17.72), at(55*time.Second, -19), at(30*time.Second, 17.721), at(0, 17.722)}
		all[1].Speed, all[1].Bearing, all[3].Acc = new(0.0), new(90.5), 2200
		for _, i := range []int{1, 2, 4, 0, 3} {
			all[i].result = decode[struct{ Results []result }](t, d.riders.call(service, "POST", path+"/fixes", all[i]).body).Results[0]
		}
		if f := d.watchers.awaitHistory(url.PathEscape(markupID), len(all))[1]; !bytes.Equal(encode(f), encode(all[1])) {
			t.Errorf("%s came back as %s", encode(all[1]), encode(f))
		}
		for query, want := range map[string][]fix{
			"": all,
			fmt.Sprintf("from=%d&to=%d", all[1].TS, all[3].TS):     all[1:4],
			fmt.Sprintf("from=%d&to=%d", all[1].TS+1, all[3].TS-1): all[2:3],
			fmt.Sprintf("from=%d", all[4].TS):                      all[4:],
			fmt.Sprintf("to=%d", all[0].TS):                        all[:1],
			fmt.Sprintf("to=%d", all[0].TS-1):                      nil,
		} {
			for name, format := range historyFormats {
				a := d.watchers.call(agent, "GET", path+"/history?format="+name+"&"+query, nil)
				same := slices.EqualFunc(format.parse(t, a.body), want, func(a, b fix) bool { return a.is(b) && a.result == b.result })
				if !same || !strings.HasPrefix(a.header.Get("Content-Type"), format.mediaType) {
					t.Errorf("%s with %q: %v\n%s", name, query, a.header, a.body)
				}
			}
		}
		for _, query := range []string{"format=kml", "from=yesterday", "from=2&to=1", fmt.Sprint("from=", ago(0)/1000)} {
			d.watchers.try(agent, "GET", path+"/history?"+query, nil).refusal(t, http.StatusUnprocessableEntity, "invalid")
		}
	})
}

func TestALongHistoryIsStreamedWholeWhileIngestCarriesOn(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		const count, step = 120_000, 4000
		d.riders.startShift("r1")
		fixes, first := make([]fix, count), ago(time.Minute)-count*step
		for i := range fixes {
			fixes[i] = fix{TS: first + int64(i)*step, Lat: 17.72, Lon: 83.30}
		}
		for _, message := range slices.Backward(slices.Collect(slices.Chunk(fixes, 10_000))) {
			// A busy machine may not make so many durable in time, and then asks for them again.
			eventually(t, "a backlog is taken", func() bool {
				return d.riders.try(service, "POST", "/v1/riders/r1/fixes", message).status == http.StatusOK
			})
		}
		eventually(t, "the last message is in history", func() bool {
			return bytes.Count(d.watchers.call(agent, "GET", fmt.Sprint("/v1/riders/r1/history?to=", fixes[9999].TS), nil).body, []byte("\n")) == 10_000
		})

		req, err := http.NewRequest(http.MethodGet, fmt.Sprintf("http://%s/v1/riders/r1/history?from=%d&to=%d", d.watchers.http, ago(365*24*time.Hour), ago(time.Minute)), nil)
		must(t, err)
		req.Header.Set("Authorization", "Bearer "+agent)
		resp, err := web.Do(req)
		must(t, err)
		defer resp.Body.Close()
		d.riders.connect(token("rider", "r1")).publish("riders/r1/fix", at(0, 17.72)) // while the answer lies unread
		lines, read := bufio.NewScanner(resp.Body), 0
		for ; lines.Scan(); read++ {
			if f := decode[fix](t, lines.Bytes()); read >= count || !f.is(fixes[read]) {
				t.Fatalf("line %d is %+v", read, f)
			}
		}
		if must(t, lines.Err()); read != count || resp.ContentLength != -1 {
			t.Errorf("%d lines, with a length of %d known beforehand", read, resp.ContentLength)
		}
	})
}
