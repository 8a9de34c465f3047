package roads

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/paulmach/osm"
)

// A Vehicle decides which roads are used, and how fast.
type Vehicle string

// The vehicles.
const (
	TwoWheeler Vehicle = "two-wheeler"
	Bicycle    Vehicle = "bicycle"
	Car        Vehicle = "car"
)

// A profile is how one vehicle reads OpenStreetMap's tags. A change to what it makes of them needs a new cacheVersion.
type profile struct {
	column  int      // in speeds
	modes   []string // the access keys that cover it, the narrowest first
	typical float64  // km/h over a whole ride
}

var profiles = map[Vehicle]profile{
	TwoWheeler: {0, []string{"motorcycle", "motor_vehicle", "vehicle"}, 24},
	Bicycle:    {1, []string{"bicycle", "vehicle"}, 14},
	Car:        {2, []string{"motorcar", "motor_vehicle", "vehicle"}, 24},
}

// speeds are km/h in town traffic, stops included. One below zero is for a road that is closed unless a tag opens it
// to the vehicle.
var speeds = map[string][3]float64{
	"motorway": {-55, -15, 70}, "motorway_link": {-35, -15, 40},
	"trunk": {38, 15, 42}, "trunk_link": {28, 15, 30},
	"primary": {32, 15, 34}, "primary_link": {26, 15, 26},
	"secondary": {28, 15, 29}, "secondary_link": {24, 15, 24},
	"tertiary": {25, 15, 25}, "tertiary_link": {22, 15, 22},
	"unclassified": {22, 15, 21}, "residential": {18, 14, 17}, "road": {18, 14, 17},
	"service": {13, 12, 12}, "living_street": {10, 10, 8}, "track": {12, 10, 10},
	"cycleway": {-15, 16, 0}, "path": {-10, 10, 0}, "busway": {-25, -15, -25},
	"pedestrian": {-8, -8, -6}, "footway": {-8, -8, 0}, "bridleway": {0, -8, 0},
}

const (
	walking = 5  // km/h
	unpaved = 15 // km/h at most
)

func (p profile) pedals() bool { return p.modes[0] == "bicycle" }

func (p profile) fastest() (kmh float64) {
	for _, row := range speeds {
		kmh = max(kmh, row[p.column], -row[p.column])
	}
	return kmh
}

// narrowest is the value of key:MODE for the narrowest mode that has one.
func (p profile) narrowest(tags osm.Tags, key string) string {
	for _, mode := range p.modes {
		if value := tags.Find(key + ":" + mode); value != "" {
			return value
		}
	}
	return ""
}

// A road is what a way's tags mean to a vehicle.
type road struct {
	kmh   float64
	open  [2]bool
	local bool
}

func (p profile) road(tags osm.Tags) (r road, usable bool) {
	kmh := speeds[tags.Find("highway")][p.column]
	if kmh == 0 || tags.Find("area") == "yes" || tags.Find("impassable") == "yes" || tags.Find("smoothness") == "impassable" {
		return r, false
	}
	own := accessIn(tags, p.modes...)
	closed := kmh < 0 || tags.Find("service") == "emergency_access" || p.pedals() && tags.Find("motorroad") == "yes"
	a := cmp.Or(own, accessIn(tags, "access"))
	if a == denied || closed && own == untagged {
		return r, false
	}
	r = road{kmh: min(max(kmh, -kmh), p.limit(tags)), open: p.directions(tags), local: a == localOnly}
	return r, r.open[0] || r.open[1]
}

// limit is the km/h that a way's signs and surface allow.
func (p profile) limit(tags osm.Tags) float64 {
	limit := 1000.0
	number, miles := strings.CutSuffix(cmp.Or(p.narrowest(tags, "maxspeed"), tags.Find("maxspeed")), "mph")
	if signed, err := strconv.ParseFloat(strings.TrimRight(number, " km/hp"), 64); err == nil && signed >= walking {
		if limit = signed; miles {
			limit *= 1.609344
		}
	}
	switch tags.Find("surface") {
	case "unpaved", "gravel", "dirt", "earth", "ground", "grass", "sand", "mud":
		limit = min(limit, unpaved)
	}
	if number == "walk" || tags.Find(p.modes[0]) == "dismount" {
		return walking
	}
	return limit
}

func (p profile) directions(tags osm.Tags) [2]bool {
	oneway := p.narrowest(tags, "oneway")
	for _, key := range []string{"cycleway", "cycleway:left", "cycleway:right"} {
		if p.pedals() && strings.HasPrefix(tags.Find(key), "opposite") {
			oneway = cmp.Or(oneway, "no")
		}
	}
	oneway = cmp.Or(oneway, tags.Find("oneway"))
	if junction := tags.Find("junction"); junction == "roundabout" || junction == "circular" || tags.Find("highway") == "motorway" {
		oneway = cmp.Or(oneway, "yes")
	}
	open := [2]bool{true, true}
	switch oneway {
	case "yes", "true", "1":
		open[1] = false
	case "-1", "reverse":
		open[0] = false
	case "reversible": // by the hour, so neither direction can be counted on
		return [2]bool{}
	}
	for i, direction := range []string{":forward", ":backward"} {
		for _, mode := range p.modes {
			if a := accessIn(tags, mode+direction); a != untagged {
				open[i] = a != denied && (open[i] || mode == p.modes[0])
				break
			}
		}
	}
	return open
}

// restriction is the kind of turn restriction, such as no_left_turn, that a relation puts on the vehicle, or "".
func (p profile) restriction(tags osm.Tags) string {
	kind, mode, _ := strings.Cut(tags.Find("type"), ":")
	if kind != "restriction" || mode != "" && !slices.Contains(p.modes, mode) {
		return ""
	}
	for excepted := range strings.SplitSeq(tags.Find("except"), ";") {
		if slices.Contains(p.modes, strings.TrimSpace(excepted)) {
			return ""
		}
	}
	return cmp.Or(p.narrowest(tags, "restriction"), tags.Find("restriction"))
}
