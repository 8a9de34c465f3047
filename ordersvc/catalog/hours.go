package catalog

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zones of its own
)

// Hours are when a restaurant is open, by the clock on its wall.
type Hours []Opening

// An Opening is one stretch of a day. One that closes no later than it opens runs into the next day.
type Opening struct {
	Days   []string `json:"days,omitempty" maxItems:"7" enum:"mon,tue,wed,thu,fri,sat,sun" doc:"On which it opens. None means every day."`
	Opens  string   `json:"opens" example:"18:30"`
	Closes string   `json:"closes" example:"02:00"`
}

var days = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

const minutesInDay = 24 * 60

func (h Hours) check() error {
	const mostOpenings = 50
	if len(h) > mostOpenings {
		return fmt.Errorf("hours has at most %d entries", mostOpenings)
	}
	for i, o := range h {
		if opens, closes := minuteOf(o.Opens), minuteOf(o.Closes); opens < 0 || opens == minutesInDay || closes < 0 {
			return fmt.Errorf("hours[%d]: opens and closes must look like 09:00 and 23:30", i)
		}
	}
	return nil
}

// minuteOf reads a time from 00:00 to 24:00, or returns -1.
func minuteOf(clock string) int {
	if clock == "24:00" {
		return minutesInDay
	}
	t, err := time.Parse("15:04", clock)
	if err != nil {
		return -1
	}
	return t.Hour()*60 + t.Minute()
}

func (h Hours) include(now time.Time, zoneName string) bool {
	zone, err := zoneNamed(zoneName)
	if err != nil { // it was stored by a node that knows newer zones
		return false
	}
	wall := furthestWallTime(now.In(zone))
	minute, today := wall.Hour()*60+wall.Minute(), wall.Weekday()
	return slices.ContainsFunc(h, func(o Opening) bool {
		opens, closes := minuteOf(o.Opens), minuteOf(o.Closes)
		if closes > opens {
			return o.on(today) && opens <= minute && minute < closes
		}
		return o.on(today) && opens <= minute || o.on((today+6)%7) && minute < closes
	})
}

func (o Opening) on(day time.Weekday) bool {
	return len(o.Days) == 0 || slices.Contains(o.Days, days[day])
}

// furthestWallTime is t, but stands still through the hour that is repeated when clocks go back, so that a restaurant
// which has closed does not open again.
func furthestWallTime(t time.Time) time.Time {
	changed, _ := t.ZoneBounds()
	before := changed.Add(-time.Second)
	_, offset := t.Zone()
	if _, was := before.Zone(); !changed.IsZero() && t.Sub(changed) < time.Duration(was-offset)*time.Second {
		return before
	}
	return t
}

var zones sync.Map

func zoneNamed(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	// Local differs between nodes, and EST and its like keep winter time all year, which nobody who types them means.
	if err != nil || name != "" && name != "UTC" && (!strings.Contains(name, "/") || !fs.ValidPath(name)) {
		return nil, fmt.Errorf("%.40q is not a time zone like Asia/Kolkata or Europe/Berlin", name)
	}
	zones.Store(name, zone)
	return zone, nil
}
