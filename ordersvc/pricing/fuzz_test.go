package pricing

import (
	"testing"

	"tiffin/internal/wire"
	"tiffin/ordersvc/catalog"
)

func FuzzAQuoteComesBackOnlyFromItsOwnID(f *testing.F) {
	f.Add("c1", "kitchen", int64(5), uint8(2), uint16(0), "")
	f.Add("ग्राहक", "k", int64(-1), uint8(0), uint16(40), "\n")
	s := &Quotes{seal: newSeal([]byte("a secret"))}
	f.Fuzz(func(t *testing.T, customer, restaurant string, tax int64, dishes uint8, at uint16, inserted string) {
		if _, _, ok := s.unsealed(inserted); ok {
			t.Fatalf("%q passes for a quote", inserted)
		}
		if !wire.ValidID(customer) {
			return
		}
		q := Quote{Customer: customer, Restaurant: restaurant, Currency: "INR", Tax: tax, Items: make([]wire.Line, dishes)}
		id, key := s.sealed(q)
		if back, lines, ok := s.unsealed(id); !ok || back.Customer != customer || back.Restaurant != restaurant || back.Tax != tax || back.Key != key || len(lines) != int(dishes) {
			t.Fatalf("%+v came back as %+v, %t", q, back, ok)
		}
		cut := int(at) % (len(id) + 1)
		if _, _, ok := s.unsealed(id[:cut] + inserted + id[cut:]); ok && inserted != "" {
			t.Fatalf("it still passes with %q put in at %d", inserted, cut)
		}
	})
}

func FuzzAListingsCursorIsAPlaceInItsOrder(f *testing.F) {
	for _, seed := range []string{"", "120.5 kitchen", "NaN kitchen", "1e999 k", "7 "} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := positionIn(encoding.EncodeToString(text))
		if err != nil || len(text) == 0 {
			return
		}
		last := catalog.Find{Restaurant: &catalog.Restaurant{}, Metres: p.Metres}
		last.ID = p.ID
		if again, err := positionIn(cursor(&last)); err != nil || again != p {
			t.Fatalf("%q is read as %+v, and written back as %+v, %v", text, p, again, err)
		}
	})
}
