package pricing_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc/catalog"
	"tiffin/ordersvc/pricing"
)

var (
	operator = auth.Identity{Role: auth.Service, ID: "backend"}
	customer = auth.Identity{Role: auth.Customer, ID: "customer-one"}

	kitchen, door = wire.Place{Lat: 17.72, Lon: 83.30}, wire.Place{Lat: 17.74, Lon: 83.30}
)

type shop struct {
	*pricing.Quotes
	t       *testing.T
	db      *database.DB
	catalog *catalog.Catalog
	now     time.Time
}

func newShop(t *testing.T) *shop {
	db, err := database.OpenSQLite(filepath.Join(t.TempDir(), "test.db"))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	must(t, db.Migrate(t.Context(), "catalog", catalog.Migrations))
	s := &shop{t: t, db: db, now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)}
	s.catalog = catalog.New(db, "INR", func() time.Time { return s.now })
	s.Quotes = pricing.New(s.catalog, roads.Straight("two-wheeler"), []byte("secret"))
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func codeOf(err error) string {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Code
	}
	return fmt.Sprint(err)
}

func (s *shop) put(id string, change func(*catalog.Details)) {
	d := catalog.Details{Name: id, Location: kitchen, Menu: catalog.Menu{{ID: "dosa", Name: "Dosa", Price: 12050}, {ID: "tea", Name: "Tea", Price: 1500}}}
	change(&d)
	_, err := s.catalog.Put(s.t.Context(), operator, id, d)
	must(s.t, err)
}

func (s *shop) quote(restaurant string) (pricing.Quote, error) {
	return s.Make(s.t.Context(), customer, pricing.Cart{Restaurant: api.ID(restaurant), Dropoff: door, Items: []pricing.CartItem{{ID: "dosa", Quantity: 3}}})
}

func (s *shop) checkOut(id string) error {
	_, admit, err := s.Open(s.t.Context(), customer, id)
	if err != nil {
		return err
	}
	return s.db.Write(s.t.Context(), admit)
}

// surge gives each leg the terms that each makes of the calm ones.
func surge(each func(*pricing.Leg, *pricing.Terms)) pricing.TermsFunc {
	return func(ctx context.Context, dropoff wire.Place, legs []*pricing.Leg) ([]pricing.Terms, error) {
		terms, err := pricing.Calm(ctx, dropoff, legs)
		for i, leg := range legs {
			each(leg, &terms[i])
		}
		return terms, err
	}
}

func TestCheckoutSaysWhatHasChangedSinceTheQuote(t *testing.T) {
	s := newShop(t)
	edit := func(change func(*catalog.Details)) func(string) { return func(id string) { s.put(id, change) } }
	pause := func(id string) {
		_, err := s.catalog.SetPause(t.Context(), operator, id, &catalog.Pause{Until: s.now.Add(time.Minute).UnixMilli()})
		must(t, err)
	}
	for i, c := range []struct {
		code   string
		change func(id string)
	}{
		{"<nil>", edit(func(d *catalog.Details) { d.Menu[1].Price++; slices.Reverse(d.Menu) })},
		{"<nil>", func(string) { s.now = s.now.Add(pricing.DefaultLife - time.Millisecond) }},
		{"<nil>", func(id string) { pause(id); s.now = s.now.Add(time.Minute) }},
		{"paused", pause},
		{"quote_expired", func(string) { s.now = s.now.Add(pricing.DefaultLife) }},
		{"price_changed", edit(func(d *catalog.Details) { d.Menu[0].Price-- })},
		{"price_changed", edit(func(d *catalog.Details) { d.Location.Lat += 0.01 })},
		{"dish_unavailable", edit(func(d *catalog.Details) { d.Menu[0].Available = new(false) })},
		{"dish_unavailable", edit(func(d *catalog.Details) { d.Menu = d.Menu[1:] })},
		{"closed", edit(func(d *catalog.Details) {
			d.TimeZone, d.Hours = "Asia/Kolkata", catalog.Hours{{Opens: "11:00", Closes: "15:00"}}
		})},
		{"out_of_area", edit(func(d *catalog.Details) { d.Area = &catalog.Area{RadiusM: 2200} })},
		{"full", func(string) {
			s.Admit = func(context.Context, database.Tx, *catalog.Restaurant, pricing.Quote) error {
				return api.Conflict("full", "")
			}
		}},
		{"busy", func(string) {
			s.Terms = surge(func(_ *pricing.Leg, t *pricing.Terms) { t.Refusal = api.Conflict("busy", "") })
		}},
	} {
		id := fmt.Sprint("k", i)
		s.put(id, func(*catalog.Details) {})
		q, err := s.quote(id)
		must(t, err)
		if c.change(id); codeOf(s.checkOut(q.ID)) != c.code {
			t.Errorf("case %d got %v, not %s", i, s.checkOut(q.ID), c.code)
		}
	}
}

func TestTermsThatWaitForTheLiveIndexHoldUpNoOtherWrite(t *testing.T) {
	s := newShop(t)
	s.put("k", func(*catalog.Details) {})
	q, err := s.quote("k")
	must(t, err)
	s.Terms = func(ctx context.Context, dropoff wire.Place, legs []*pricing.Leg) ([]pricing.Terms, error) {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		must(t, s.db.Write(ctx, func(database.Tx) error { return nil }))
		return pricing.Calm(ctx, dropoff, legs)
	}
	must(t, s.checkOut(q.ID))
}

func TestAQuoteKeepsItsFeesAndIsOnlyItsCustomers(t *testing.T) {
	s := newShop(t)
	s.put("k", func(*catalog.Details) {})
	s.Terms = surge(func(_ *pricing.Leg, t *pricing.Terms) { t.SurgeFee = 1500 })
	q, err := s.quote("k")
	must(t, err)
	want := wire.Bill{ // 2,224 m in a line is taken as 3,002 m of road: two kilometres begun after the first two
		Currency: "INR", Items: []wire.Line{{ID: "dosa", Name: "Dosa", Quantity: 3, Price: 12050}},
		Subtotal: 36150, DeliveryFee: 4100, SurgeFee: 1500, Tax: 1808, Total: 43558,
	}
	s.Terms, s.Tariff = surge(func(_ *pricing.Leg, t *pricing.Terms) { t.SurgeFee = 9000 }), pricing.Tariff{}
	if opened, _, err := s.Open(t.Context(), customer, q.ID); err != nil || !reflect.DeepEqual(opened, q) || !reflect.DeepEqual(q.Bill, want) {
		t.Errorf("made %+v\nopened %+v, %v", q, opened, err)
	}
	must(t, s.checkOut(q.ID))

	for _, stranger := range []auth.Identity{{Role: auth.Customer, ID: "other"}, {Role: auth.Restaurant, ID: customer.ID}} {
		if _, _, err := s.Open(t.Context(), stranger, q.ID); codeOf(err) != "not_found" {
			t.Errorf("%v got %v", stranger, err)
		}
	}
	if _, _, err := pricing.New(s.catalog, nil, []byte("another")).Open(t.Context(), customer, q.ID); codeOf(err) != "not_found" {
		t.Errorf("another deployment got %v", err)
	}
	for i := range q.ID {
		for _, id := range []string{q.ID[:i], q.ID[i+1:], q.ID[:i] + "\n" + q.ID[i:], q.ID[:i] + string(q.ID[i]^1) + q.ID[i+1:]} {
			if err := s.checkOut(id); codeOf(err) != "not_found" {
				t.Fatalf("%q got %v", id, err)
			}
		}
	}
	if raw, _ := base64.RawURLEncoding.DecodeString(q.ID[3:]); len(raw) == 0 || strings.Contains(string(raw), customer.ID) {
		t.Errorf("the id reads %q", raw)
	}
}

func TestTheLargestCartHasASmallIDAndItsExactTotal(t *testing.T) {
	s := newShop(t)
	long := strings.Repeat("🍛", 125)
	cart := pricing.Cart{Restaurant: api.ID(long), Customer: api.ID(long), Dropoff: door}
	s.put(long, func(d *catalog.Details) {
		for i := range 100 {
			d.Menu = append(d.Menu, catalog.Dish{ID: fmt.Sprint(long, i), Name: long, Price: catalog.MaxPrice})
			cart.Items = append(cart.Items, pricing.CartItem{ID: api.ID(fmt.Sprint(long, i)), Quantity: 500})
		}
	})
	s.Tariff = pricing.Tariff{BaseFee: catalog.MaxPrice, FeePerKM: catalog.MaxPrice, TaxPercent: 100}
	q, err := s.Make(t.Context(), operator, cart)
	must(t, err)
	opened, _, err := s.Open(t.Context(), auth.Identity{Role: auth.Customer, ID: long}, q.ID)
	if err != nil || len(q.ID) > 4000 || q.Total != 1e14+1e9 || !reflect.DeepEqual(opened, q) {
		t.Errorf("an id of %d bytes, for %d, opens as %d, %v", len(q.ID), q.Total, opened.Total, err)
	}
}

func TestTaxIsRoundedToTheNearestMinorUnit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		food, thousandths := rapid.Int64Range(0, 5e13).Draw(t, "food"), rapid.Int64Range(0, 100_000).Draw(t, "rate")
		want := new(big.Rat).Mul(big.NewRat(food, 1), big.NewRat(thousandths, 100_000)).FloatString(0)
		if got := (pricing.Tariff{TaxPercent: float64(thousandths) / 1000}).Tax(food); fmt.Sprint(got) != want {
			t.Fatalf("%d, not %s", got, want)
		}
	})
}

func TestThePagesOfAListingHoldExactlyWhoWouldGiveAQuote(t *testing.T) {
	s := newShop(t)
	const restaurants = 60
	for i := range restaurants {
		s.put(fmt.Sprintf("k%02d", i), func(d *catalog.Details) {
			d.Location.Lat -= float64(i/3) * 0.007 // three at each place, and the last are too far
			if i%7 == 0 {
				d.TimeZone, d.Hours = "UTC", catalog.Hours{{Opens: "18:00", Closes: "02:00"}}
			}
		})
	}
	calls := 0
	terms := surge(func(leg *pricing.Leg, t *pricing.Terms) {
		if t.SurgeFee, t.Notice = int64(leg.Metres), "busy"; leg.Metres > 5000 && leg.Metres < 10_000 {
			t.Refusal = api.Conflict("busy", "")
		}
	})
	s.Terms = func(ctx context.Context, dropoff wire.Place, legs []*pricing.Leg) ([]pricing.Terms, error) {
		calls++
		return terms(ctx, dropoff, legs)
	}
	var want []string
	for i := range restaurants {
		if q, err := s.quote(fmt.Sprintf("k%02d", i)); err == nil {
			want = append(want, fmt.Sprint(q.Restaurant, q.DeliveryFee, q.SurgeFee, q.PromisedAt, q.Notice))
		}
	}
	for _, limit := range []int{1, 2, 7, 100} {
		var got []string
		for search := (pricing.Search{Lat: door.Lat, Lon: door.Lon, Limit: limit}); ; {
			calls = 0
			page, err := s.List(t.Context(), search)
			if must(t, err); len(page.Restaurants) > limit || search.After == "" && calls != 1 {
				t.Errorf("a page of %d has %d, from %d calls", limit, len(page.Restaurants), calls)
			}
			for _, r := range page.Restaurants {
				got = append(got, fmt.Sprint(r.ID, r.DeliveryFee, r.SurgeFee, r.PromisedAt, r.Notice))
			}
			if search.After = page.Next; page.Next == "" {
				break
			}
		}
		if !slices.Equal(got, want) || len(want) != 28 {
			t.Errorf("pages of %d hold %v\nand quotes %v", limit, got, want)
		}
	}
}
