package trace

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// readGPX reads the tracks. Only a file that has none is taken by its routes, or else its waypoints.
func (r *reader) readGPX(text []byte) error {
	r.times.Zone = cmp.Or(r.times.Zone, time.UTC) // as GPX says
	for _, kind := range []string{"trkpt", "rtept", "wpt"} {
		if r.readPoints(text, kind); len(r.Fixes)+r.Skipped > 0 {
			return nil
		}
	}
	return errors.New("it is XML, but holds no GPX track, route or waypoint: save it as GPX")
}

func (r *reader) readPoints(text []byte, kind string) {
	d := xml.NewDecoder(bytes.NewReader(text))
	d.Strict = false                                                                     // a track's name may hold a bare &
	d.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // all that matters is ASCII
	var (
		p     point
		value *string // what the element that was last opened holds
	)
	for {
		token, err := d.RawToken()
		line, _ := d.InputPos()
		if err != nil {
			if !errors.Is(err, io.EOF) || p.line != 0 { // a logger that was stopped mid-ride leaves a good track all the same
				r.skip(line, fmt.Errorf("the XML breaks off, and nothing after this is read: %w", err))
			}
			return
		}
		switch t := token.(type) {
		case xml.StartElement:
			if value = p.field(t.Name.Local); strings.EqualFold(t.Name.Local, kind) {
				p = point{line: line}
				for _, a := range t.Attr {
					if field := p.field(a.Name.Local); field != nil {
						*field = strings.TrimSpace(a.Value)
					}
				}
			}
		case xml.CharData:
			if value != nil && *value == "" {
				*value = string(bytes.TrimSpace(t))
			}
		case xml.EndElement:
			if value = nil; strings.EqualFold(t.Name.Local, kind) && p.line != 0 {
				r.add(p)
				p = point{}
			}
		}
	}
}

// field knows the names of GPX 1.0, and those that loggers use in the extensions of 1.1.
func (p *point) field(name string) *string {
	switch strings.ToLower(name) {
	case "lat":
		return &p.lat
	case "lon":
		return &p.lon
	case "time":
		return &p.time
	case "speed":
		return &p.speed
	case "course", "bearing", "heading":
		return &p.bearing
	case "accuracy", "hacc", "accuracy_horizontal":
		return &p.acc
	}
	return nil
}
