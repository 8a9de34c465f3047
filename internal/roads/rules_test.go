package roads

import (
	"math"
	"strings"
	"testing"
)

func TestTagsDecideWhoMayTakeAShortCut(t *testing.T) {
	// For a two-wheeler, a bicycle and a car: it is taken both ways (=), only forwards (>), only backwards (<), or not (x).
	for tags, want := range map[string]string{
		"bmc":                                           "===",
		"bmc oneway=yes":                                ">>>",
		"bmc oneway=-1":                                 "<<<",
		"bmc oneway=reversible":                         "xxx",
		"bmc junction=roundabout":                       ">>>",
		"bmc oneway=yes oneway:bicycle=no":              ">=>",
		"bmc oneway=yes cycleway=opposite":              ">=>",
		"bmc motor_vehicle:backward=no":                 ">=>",
		"bmc highway=motorway":                          "xx>",
		"bmc highway=motorway oneway=no motorcycle=yes": "=x=",
		"bmc highway=trunk motorroad=yes":               "=x=",
		"bmc highway=cycleway":                          "x=x",
		"bmc highway=footway":                           "xxx",
		"bmc highway=footway access=yes":                "xxx",
		"bmc highway=footway bicycle=yes":               "x=x",
		"bmc highway=steps":                             "xxx",
		"bmc highway=construction":                      "xxx",
		"bmc area=yes":                                  "xxx",
		"bmc access=no":                                 "xxx",
		"bmc access=no motorcycle=yes":                  "=xx",
		"bmc motor_vehicle=no":                          "x=x",
		"bmc motorcar=no":                               "==x",
		"bmc vehicle=agricultural;yes":                  "===",
		"bmc access=private":                            "xxx",
		"bmc motor_vehicle=destination":                 "x=x",
		"bmc, m barrier=gate":                           "===",
		"bmc, m barrier=gate access=no":                 "xxx",
		"bmc, m barrier=gate access=private":            "xxx",
		"bmc, m barrier=gate locked=yes":                "xxx",
		"bmc, m barrier=bollard":                        "x=x",
		"bmc, m barrier=bollard motorcycle=yes":         "==x",
		"bmc, b barrier=toll_booth":                     "===",
	} {
		t.Run(tags, func(t *testing.T) {
			s := draw("abmcd\n\n\n\n e f", append(strings.Split(tags, ", "), "ab", "cd", "befc")...)
			for i, vehicle := range []Vehicle{TwoWheeler, Bicycle, Car} {
				s.expect(t, vehicle, map[byte][]string{
					'=': {"abmcd", "dcmba"}, '>': {"abmcd", "dcfeba"}, '<': {"abefcd", "dcmba"}, 'x': {"abefcd", "dcfeba"},
				}[want[i]]...)
			}
		})
	}
}

func TestSpeedFollowsTheRoadItsSignsAndItsSurface(t *testing.T) {
	for tags, kmh := range map[string]float64{
		"highway=residential": 18, "highway=primary": 32, "highway=primary maxspeed=20": 20, "highway=primary maxspeed=100": 32,
		"highway=primary maxspeed=10mph": 16.09, "highway=primary maxspeed=20km/h": 20, "highway=primary maxspeed=IN:urban": 32,
		"highway=primary maxspeed=0": 32, "highway=primary maxspeed=NaN": 32, "maxspeed=walk": 5, "highway=primary surface=dirt": 15,
		"highway=primary maxspeed=30 maxspeed:motorcycle=25": 25,
	} {
		s := draw("a         b", "ab "+tags)
		route := open(t, s.objects, TwoWheeler).Route(s.place('a'), s.place('b'))
		if got := 1 / route.Duration.Hours(); math.Abs(got-kmh) > 0.02 || math.Abs(route.Metres-1000) > 0.1 {
			t.Errorf("%s: %v m at %v km/h, not %v", tags, route.Metres, got, kmh)
		}
	}
}

func TestPrivateRoadsServeOnlyRidesThatStartOrEndThere(t *testing.T) {
	const drawing = "abmncd\n  op\n\n\n e  f"
	for _, estate := range [][]string{
		{"bmnc access=private", "mop"},
		{"bm", "mn", "nc", "mop", "m barrier=gate access=private", "n barrier=gate access=destination"},
	} {
		draw(drawing, append(estate, "ab", "cd", "befc")...).expect(t, TwoWheeler, "abefcd", "abmop", "pomncd", "pomn", "bmn")
	}
}

func TestABarrierDrawnOnAJunctionBarsOnlyTheSideRoad(t *testing.T) {
	for _, barrier := range []string{"m barrier=bollard", "m barrier=gate access=private"} {
		draw("abmcd\n  o\n\ne p f\n  q", "abmcd", "mop", "aepfd", "pq", barrier).expect(t, Car, "abmcd", "dcmba", "baepq")
	}
}

func TestTurnRestrictionsAreObeyed(t *testing.T) {
	const drawing = "a b c  g\n\n  d e\n\n  f"
	streets := []string{"ab", "bc", "cg", "bd", "de", "df", "ce"}
	for restriction, routes := range map[string][]string{
		"ab>b>bd restriction=no_right_turn":                                  {"abcbdf", "bdf", "fdba", "cbd"},
		"ab>b>bc restriction=only_straight_on":                               {"abcbdf", "abcg"},
		"ab>b>bd restriction=no_right_turn, bc>c>bc restriction=no_u_turn":   {"abcedf"},
		"ab>bd>df restriction=no_straight_on, bd>d>bd restriction=no_u_turn": {"abcbdf", "abd", "bdf", "fdba"},
		"ab>bc>ce>de restriction=only_right_turn":                            {"abcedf", "bcg", "abc"},
		"ab>b>bd restriction=no_right_turn except=psv;motorcycle":            {"abdf"},
		"ab>b>bd restriction:motorcar=no_right_turn":                         {"abdf"},
		"ab>b>bd restriction:motorcycle=no_right_turn":                       {"abcbdf"},
		"ab>b>bd restriction=no_right_turn type=restriction:hgv":             {"abdf"},
		"ab>b>bd restriction=no_right_turn_on_red":                           {"abdf"},
		"ab>b>xy restriction=only_left_turn":                                 {"abdf"}, // its last way is beyond the extract
		"ab>e>bd restriction=no_right_turn":                                  {"abdf"}, // its ways don't meet there
	} {
		t.Run(restriction, func(t *testing.T) {
			s := draw(drawing, append(streets, strings.Split(restriction, ", ")...)...)
			s.nodes['e'].Lon += 1e-4 // so that no two routes tie
			s.expect(t, TwoWheeler, routes...)
		})
	}
}

func TestARestrictionIsNotDodgedByTurningRoundJustPastIt(t *testing.T) {
	s := draw("a bxc\n\n  d e", "ab", "bx", "xced", "bd", "ab>b>bd restriction=no_right_turn")
	s.nodes['x'].Lon = s.nodes['b'].Lon + 0.0001
	s.expect(t, Car, "abxced")
}

func TestUntidyExtractsGiveRoutes(t *testing.T) {
	const drawing = "a b c d\n\ne f g h\n\n  i j"
	for name, c := range map[string]struct {
		ways   []string
		routes []string
	}{
		"a way cut at the edge":            {[]string{"XYabcdZ"}, []string{"abcd"}},
		"a node missing in the middle":     {[]string{"abXcd", "bfgc"}, []string{"abfgcd"}},
		"repeated nodes and empty ways":    {[]string{"aabbcd", "ee", "XY"}, []string{"abcd"}},
		"a ring, and a way that recrosses": {[]string{"abfea oneway=yes", "bcgjifg"}, []string{"bfea", "cgf"}},
		"an island":                        {[]string{"aefghd", "ab", "ij"}, []string{"aefgj", "ifea"}},
		"a street that leads off the map":  {[]string{"efgh", "ea", "fij oneway=yes"}, []string{"aefij", "jgfea"}},
	} {
		t.Run(name, func(t *testing.T) { draw(drawing, c.ways...).expect(t, Car, c.routes...) })
	}
}

func TestNodesThatAreNowhereAreLeftOut(t *testing.T) {
	for _, lat := range []float64{math.NaN(), 95, 40} {
		s := draw("a b x c", "abxc")
		s.nodes['x'].Lat = lat
		if g := open(t, s.objects, Car).Graph(); g.Edges() != 2 || math.Abs(g.Length(0)-200) > 0.1 {
			t.Errorf("with a latitude of %v, there are %d edges", lat, g.Edges())
		}
	}
}
