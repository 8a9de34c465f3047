package catalog

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
	"tiffin/internal/wire"
)

var here = wire.Place{Lat: 17.72, Lon: 83.30}

func indexOf(restaurants ...Restaurant) *index {
	x := &New(nil, "INR", time.Now).index
	for _, r := range restaurants {
		x.put(entryOf(r))
	}
	return x
}

func (x *index) all(address wire.Place, query string) (all []*Find) {
	finds := x.near(address, query, Position{})
	for f := finds.Next(); f != nil; f = finds.Next() {
		all = append(all, f)
	}
	return all
}

func serving(name string, dishes ...string) Restaurant {
	r := Restaurant{ID: name, Name: name, Location: here, Area: Area{}.orDefault()}
	for _, dish := range dishes {
		r.Menu = append(r.Menu, Dish{Name: dish})
	}
	return r
}

func TestASearchFindsAWordHoweverItIsTyped(t *testing.T) {
	for dish, c := range map[string]struct{ finds, misses string }{
		"Café Crème":            {"cafe|CAFÉ|creme caf|Cafe\u0301|ｃａｆｅ", "cafe latte|%|_"},
		"Noor's Steak-Frites":   {"noors|Noor’s|noor|frites", "tea"},
		"Weißwurst Smørrebrød":  {"weisswurst|SMORREBROD|wurst", ""},
		"İskender":              {"iskender|ISKENDER|ıskender", ""},
		"Cheeseburger & Momo":   {"burger|burgers cheese|momos", ""},
		"宫保鸡丁":                  {"鸡丁|宫", "牛肉"},
		"Chicken 65 Biryani":    {"बिरयानी|चिकन ६५|బిర్యానీ|பிரியாணி|বিরিয়ানি|ಬಿರಿಯಾನಿ|ബിരിയാണി|ചിക്കൻ", "पनीर|66"},
		"Masala Dosa":           {"मसाला डोसा|தோசை|దోశ|મસાલા", "दही|taza"},
		"Idli Sambar Vada Chai": {"इडली|இட்லி|सांबर|वड़ा|चाय", ""},
		"पनीर टिक्का":           {"पनीर|पनी|टिक्\u200dका|paneer tikka|panir|ਪਨੀਰ", "पुनीर|puri"},
		"\u095bर्दा दाल बूँदी": {"ज\u093cर्दा|जर्दा|बूंदी|dal|daal|boondi", "दिल|दल|dil"},
		"ചിക്കൻ":               {"ചിക്കന്\u200d|chicken", ""},
		"தோசை":                 {"த\u0bc7\u0bbeசை|dosa|dosai", "தேசை"},
	} {
		x := indexOf(serving("x", "y", dish))
		for query := range strings.SplitSeq(c.finds, "|") {
			if finds := x.all(here, query); len(finds) != 1 || !slices.Equal(finds[0].Dishes, []string{dish}) {
				t.Errorf("%s does not find %s", query, dish)
			}
		}
		for query := range strings.SplitSeq(c.misses, "|") {
			if query != "" && len(x.all(here, query)) > 0 {
				t.Errorf("%s finds %s", query, dish)
			}
		}
	}
}

func TestTheWordsOfASearchAreInTheNameOrInOneDish(t *testing.T) {
	r := serving("Noor", "Chicken Roll", "Veg Dum", "Haleem")
	r.Menu[1].Category, r.Menu[2].Available = "Biryani", new(false)
	x := indexOf(r)
	for query, want := range map[string]string{
		"noor": "[[]]", "roll noor": "[[Chicken Roll]]", "veg biryani": "[[Veg Dum]]", "chicken biryani": "[]", "haleem": "[]", " ": "[[]]",
	} {
		var dishes [][]string
		for _, f := range x.all(here, query) {
			dishes = append(dishes, f.Dishes)
		}
		if got := fmt.Sprint(dishes); got != want {
			t.Errorf("%q finds %s", query, got)
		}
	}
}

func TestAPolygonMayHaveABayAndCrossTheDateLine(t *testing.T) {
	r := serving("Taveuni", "Kokoda")
	r.Location = wire.Place{Lat: -16.81, Lon: 179.98}
	r.Area = Area{Polygon: []wire.Place{
		{Lat: -16.82, Lon: 179.95}, {Lat: -16.82, Lon: -179.95}, {Lat: -16.7, Lon: -179.95}, {Lat: -16.8, Lon: 180}, {Lat: -16.7, Lon: 179.95},
	}}
	for place, want := range map[wire.Place]int{
		{Lat: -16.75, Lon: 179.96}: 1, {Lat: -16.75, Lon: -179.96}: 1, {Lat: -16.75, Lon: 179.99}: 0, {Lat: -16.83, Lon: 179.98}: 0, {Lat: -16.81}: 0,
	} {
		if got := len(indexOf(r).all(place, "")); got != want {
			t.Errorf("%v has %d", place, got)
		}
	}
}

func TestAfterAnyEditsTheIndexAgreesWithEachRestaurantsOwnAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		centre := rapid.SampledFrom([]wire.Place{here, {Lat: 78.2, Lon: 15.6}, {Lat: -16.8, Lon: 179.9}}).Draw(t, "centre")
		place := rapid.Custom(func(t *rapid.T) wire.Place {
			p := wire.Place{Lat: centre.Lat + float64(rapid.IntRange(-20, 20).Draw(t, "north"))/100, Lon: centre.Lon + float64(rapid.IntRange(-30, 30).Draw(t, "east"))/100}
			p.Lon = pointFrom(wire.Place{}, p).X()
			return p
		})
		word := rapid.SampledFrom([]string{"idli", "vada", "upma", "poha", "roti", "naan"})
		x, all := indexOf(), map[string]Restaurant{}
		for range 20 {
			r := serving(fmt.Sprint(rapid.IntRange(0, 3).Draw(t, "id")), rapid.SliceOfN(word, 0, 2).Draw(t, "dishes")...)
			if r.Location = place.Draw(t, "location"); rapid.Bool().Draw(t, "polygon") {
				r.Area = Area{Polygon: rapid.SliceOfN(place, 3, 6).Draw(t, "corners")}
			}
			if r.Area.check(r.Location) != nil {
				continue
			}
			all[r.ID] = r
			x.put(entryOf(r))
			address, query := place.Draw(t, "address"), word.Draw(t, "query")
			want, got, words := map[string]bool{}, map[string]bool{}, map[string]bool{}
			for id, r := range all {
				for _, d := range append(r.Menu, Dish{Name: id}) {
					if words[d.Name] = true; d.Name == query && r.Serves(address, time.Now()) == nil {
						want[id] = true
					}
				}
			}
			for _, f := range x.all(address, query) {
				got[f.ID] = true
			}
			if !maps.Equal(got, want) || len(x.words.numbers) != len(words) {
				t.Fatalf("found %v, not %v, and keeps the words %v", got, want, x.words.numbers)
			}
		}
	})
}

func TestEveryNodeSeesAChangeOnceItHasReturnedWhateverTheirClocksSay(t *testing.T) {
	databasetest.Each(t, Migrations, func(t *testing.T, db *database.DB) {
		nodes := []*Catalog{New(db, "INR", time.Now), New(db, "INR", func() time.Time { return time.Now().Add(-time.Hour) })}
		var writers sync.WaitGroup
		for w := range 6 {
			writers.Go(func() {
				for i := range 15 {
					id, dish, other := fmt.Sprint("k", w), fmt.Sprintf("dish%dx%dx", w, i), nodes[(w+i+1)%2]
					_, err := nodes[(w+i)%2].Put(t.Context(), auth.Identity{Role: auth.Service}, id, Details{Name: id, Location: here, Menu: Menu{{ID: "d", Name: dish}}})
					if err != nil {
						t.Error(err)
					}
					if finds, err := other.Near(t.Context(), here, dish, Position{}); err != nil || finds.Next() == nil {
						t.Errorf("%s: found %v, %v", dish, finds, err)
					}
					if r, err := other.Get(t.Context(), id); err != nil || r.Menu[0].Name != dish {
						t.Errorf("%s: got %v, %v", dish, r, err)
					}
				}
			})
		}
		writers.Wait()
	})
}

func TestANodeThatStartsReadsEveryRestaurantAndNoMenu(t *testing.T) {
	databasetest.Each(t, Migrations, func(t *testing.T, db *database.DB) {
		fill(t, db, 501, 2)
		c := New(db, "INR", time.Now)
		err := db.Write(t.Context(), func(tx database.Tx) error {
			_, err := tx.ExecContext(t.Context(), `UPDATE restaurants SET menu = 'no JSON'`)
			return err
		})
		if err := errors.Join(err, c.Step(t.Context())); err != nil {
			t.Fatal(err)
		}
		if finds := c.index.all(here, "kitchen"); len(finds) != 501 {
			t.Errorf("%d are found", len(finds))
		}
	})
}

// fill stores restaurants, whose dishes each have a word that is one of 50,000, as in the long tail of real menus.
func fill(t testing.TB, db *database.DB, restaurants, dishes int) {
	foods := strings.Fields("Paneer Chicken Mutton Veg Egg Masala Butter Tikka Biryani Dosa Roll Thali Kulcha Noodles Momos Lassi Kebab Curry")
	random := rand.New(rand.NewPCG(1, 1))
	err := db.Write(t.Context(), func(tx database.Tx) (err error) {
		for i := 1; i <= restaurants && err == nil; i++ {
			r := serving(fmt.Sprint("Kitchen ", i))
			r.Version, r.Location.Lat = int64(i), here.Lat+random.Float64()/10
			for d := range dishes {
				name := fmt.Sprintf("%s %s w%x", foods[random.IntN(len(foods))], foods[random.IntN(len(foods))], random.IntN(50_000))
				r.Menu = append(r.Menu, Dish{ID: fmt.Sprint(d), Name: name, Category: foods[d/10], Price: 9900})
			}
			err = save(t.Context(), tx, r)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// BenchmarkStart reads menus of 100 dishes from SQLite. Run it with -benchtime 50000x for so many restaurants.
func BenchmarkStart(b *testing.B) {
	db, err := database.OpenSQLite(filepath.Join(b.TempDir(), "test.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	if err := db.Migrate(b.Context(), "catalog", Migrations); err != nil {
		b.Fatal(err)
	}
	fill(b, db, b.N, 100)
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	c, before := New(db, "INR", time.Now), heap()
	b.ResetTimer()
	if err := c.Step(b.Context()); err != nil {
		b.Fatal(err)
	}
	b.StopTimer()
	b.ReportMetric((heap()-before)/float64(b.N), "B-kept/op")
	runtime.KeepAlive(c)
}
