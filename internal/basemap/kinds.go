package basemap

import (
	"cmp"
	"strings"

	"github.com/paulmach/osm"
)

type form uint8

const (
	point form = iota
	line
	area
)

// A kind is a row of kinds.
type kind uint8

// kinds says what is drawn, in which layer, and from which zoom; a small area waits until it is large enough to see.
// Within a layer, later rows are drawn on top. web/src/shared/style.ts gives each layer and class its colours.
var kinds = []struct {
	form         form
	layer, class string
	zoom, named  int // the first zooms with the shape, and with its name; 0 for a name that is never shown
	tags         string
}{
	{},
	{area, "land", "homes", 9, 15, "landuse=residential"},
	{area, "land", "farm", 9, 0, "landuse=farmland,farmyard,orchard,vineyard,allotments,plant_nursery"},
	{area, "land", "works", 10, 0, "landuse=industrial,railway,quarry,construction,military aeroway=aerodrome"},
	{area, "land", "shops", 11, 15, "landuse=commercial,retail amenity=marketplace"},
	{area, "land", "campus", 11, 14, "amenity=school,college,university,hospital"},
	{area, "land", "wood", 7, 12, "landuse=forest natural=wood,scrub,heath,wetland"},
	{area, "land", "park", 9, 13, "leisure=park,garden,golf_course,common,recreation_ground landuse=grass,meadow,cemetery,recreation_ground,village_green natural=grassland"},
	{area, "land", "pitch", 13, 15, "leisure=pitch,playground,stadium"},
	{area, "land", "sand", 10, 14, "natural=beach,sand"},
	{area, "water", "sea", 0, 0, ""},
	{area, "water", "lake", 4, 11, "natural=water waterway=riverbank,dock landuse=reservoir,basin"},
	{area, "deck", "pier", 13, 0, "man_made=pier,breakwater,groyne"},
	{area, "building", "building", 14, 0, "building=*"},
	{line, "coast", "coast", 0, 0, "natural=coastline"},
	{line, "waterway", "stream", 12, 15, "waterway=stream,drain"},
	{line, "waterway", "river", 8, 13, "waterway=river,canal"},
	{line, "runway", "taxiway", 12, 0, "aeroway=taxiway"},
	{line, "runway", "runway", 10, 0, "aeroway=runway"},
	{line, "rail", "rail", 10, 0, "railway=rail,light_rail,narrow_gauge,subway,monorail"},
	{line, "path", "path", 14, 0, "highway=footway,path,cycleway,steps,track,bridleway"},
	{line, "road", "service", 14, 15, "highway=service,pedestrian"},
	{line, "road", "street", 11, 14, "highway=residential,unclassified,living_street,road"},
	{line, "road", "link", 12, 0, "highway=motorway_link,trunk_link,primary_link,secondary_link,tertiary_link"},
	{line, "road", "tertiary", 10, 14, "highway=tertiary"},
	{line, "road", "secondary", 9, 13, "highway=secondary"},
	{line, "road", "primary", 8, 12, "highway=primary"},
	{line, "road", "highway", 5, 12, "highway=motorway,trunk"},
	{point, "place", "station", 14, 14, "railway=station"},
	{point, "place", "quarter", 13, 13, "place=quarter,neighbourhood,hamlet"},
	{point, "place", "suburb", 11, 11, "place=suburb,village"},
	{point, "place", "town", 8, 8, "place=town"},
	{point, "place", "city", 3, 3, "place=city"},
}

var (
	kindByTag        = map[osm.Tag]kind{}
	kindByClass      = map[string]kind{}
	landmarkOf       = map[kind]kind{} // an area's name is a point of its own, or each tile would repeat it
	sea, coast, road kind              // road is the least of the public ones
)

func init() {
	for i, k := range kinds {
		kindByClass[k.class] = kind(i)
		for tag := range strings.FieldsSeq(k.tags) {
			key, values, _ := strings.Cut(tag, "=")
			for value := range strings.SplitSeq(values, ",") {
				kindByTag[osm.Tag{Key: key, Value: value}] = kind(i)
			}
		}
		if k.form == area && k.named > 0 {
			landmarkOf[kind(i)] = kind(len(kinds))
			k.form, k.layer = point, "landmark"
			kinds = append(kinds, k)
		}
	}
	sea, coast, road = kindByClass["sea"], kindByClass["coast"], kindByClass["street"]
}

// kindOf is the topmost kind of this form that the tags ask for, or 0.
func kindOf(tags osm.Tags, f form) (found kind) {
	for _, tag := range tags {
		if tag.Key == "building" && tag.Value != "no" {
			tag.Value = "*"
		}
		if k := kindByTag[tag]; kinds[k].form == f {
			found = max(found, k)
		}
	}
	return found
}

// A level is whether a line runs in a tunnel, on the ground or on a bridge.
type level int8

const (
	tunnel level = iota - 1
	ground
	bridge
)

func levelOf(tags osm.Tags) level {
	switch through, over := tags.Find("tunnel"), tags.Find("bridge"); {
	case through != "" && through != "no" && through != "building_passage", tags.Find("location") == "underground":
		return tunnel
	case over != "" && over != "no":
		return bridge
	}
	return ground
}

func nameOf(tags osm.Tags) string {
	return cmp.Or(tags.Find("name"), tags.Find("name:en"))
}
