package town

import "strings"

var (
	stems = strings.Fields(`Tamarind Cardamom Jasmine Saffron Banyan Peacock Mango Lotus Pepper Neem Indigo Ginger Marigold
		Sandal Coconut Clove Teak Heron Cinnamon Guava Copper Palm Fennel Lantern Cotton Almond Kingfisher Sesame Bamboo
		Potter Cumin Weaver Papaya Amber Millet Parrot Nutmeg Silk Cashew Mint Coral Lime Mustard Orchid Pearl Basil Jute`)
	endings = map[string][]string{
		"road":     {"Road", "Avenue"},
		"street":   {"Street", "Lane", "Row", "Way", "Cross", "Terrace", "Walk", "Drive", "Passage"},
		"park":     {"Park"},
		"green":    {"Garden", "Green", "Square"},
		"district": {"Nagar", "Hill", "Bazaar", "Colony", "Fields"},
	}
)

// name is the next one for a kind of thing. There is a prime number of stems, so each meets every ending in turn.
func (p *plan) name(kind string) string {
	p.named[kind]++
	n := p.named[kind]
	return stems[(n+5*len(kind))%len(stems)] + " " + endings[kind][n%len(endings[kind])]
}
