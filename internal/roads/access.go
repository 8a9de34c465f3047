package roads

import (
	"cmp"
	"strings"

	"github.com/paulmach/osm"
)

type access uint8

const (
	untagged access = iota
	allowed
	localOnly
	denied
)

var accessValues = map[string]access{
	"yes": allowed, "designated": allowed, "permissive": allowed, "official": allowed, "dismount": allowed, "discouraged": allowed,
	"destination": localOnly, "delivery": localOnly, "customers": localOnly, "private": localOnly, "residents": localOnly, "permit": localOnly,
	"no": denied, "agricultural": denied, "forestry": denied, "emergency": denied, "military": denied, "restricted": denied,
	"psv": denied, "bus": denied, "use_sidepath": denied,
}

// accessIn reads the first of keys that has a known value. Of several values, the most generous counts.
func accessIn(tags osm.Tags, keys ...string) (a access) {
	for _, key := range keys {
		for value := range strings.SplitSeq(tags.Find(key), ";") {
			if known, ok := accessValues[strings.TrimSpace(value)]; ok && (a == untagged || known < a) {
				a = known
			}
		}
		if a != untagged {
			break
		}
	}
	return a
}

// passage says whether the vehicle gets past a node.
func (p profile) passage(tags osm.Tags) access {
	barrier := tags.Find("barrier")
	if barrier == "" {
		return allowed
	}
	own, general := accessIn(tags, p.modes...), accessIn(tags, "access")
	switch barrier {
	case "bollard", "block", "cycle_barrier", "motorcycle_barrier", "bus_trap", "sump_buster", "chain", "planter", "jersey_barrier":
		if !p.pedals() && tags.Find("bollard") != "rising" {
			return cmp.Or(own, denied)
		}
	case "wall", "fence", "stile", "turnstile", "full-height_turnstile", "kissing_gate", "debris":
		return cmp.Or(own, denied)
	}
	if tags.Find("locked") == "yes" {
		return max(cmp.Or(own, general), localOnly)
	}
	return cmp.Or(own, general, allowed)
}
