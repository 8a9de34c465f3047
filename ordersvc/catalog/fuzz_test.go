package catalog

import (
	"fmt"
	"math"
	"path"
	"strings"
	"testing"
)

func FuzzAPriceIsReadAsItsDigitsSay(f *testing.F) {
	for _, cell := range []string{"120", "₹1,20,000/-", "99,50", "1 200.00 €", "1.2E+03", "'१२०", "0.125"} {
		f.Add(cell, uint8(len(cell)))
	}
	var currencies []*prices
	for _, code := range []string{"INR", "EUR", "JPY", "KWD"} {
		currencies = append(currencies, newPrices(code))
	}
	f.Fuzz(func(t *testing.T, cell string, which uint8) {
		p := *currencies[int(which)%len(currencies)]
		p.learn(cell)
		p.settle(',')
		price, err := p.read(cell)
		if err != nil {
			return
		}
		digits := func(text string) string {
			return strings.Trim(strings.Map(func(r rune) rune {
				if r < '0' || r > '9' {
					return -1
				}
				return r
			}, text), "0")
		}
		// A spreadsheet's long fractions are rounded, and other scripts have other digits.
		plain := len(digits(cell)) < 7 && !scientific.MatchString(cell) && !strings.Contains(cell, "00000") && len(cell) == len([]rune(cell))
		if price < 0 || price > MaxPrice || plain && digits(cell) != digits(fmt.Sprint(price)) {
			t.Fatalf("in %s it is %d", p.currency, price)
		}
		p.point, p.comma = true, false
		if again, err := p.read(fmt.Sprintf("%.*f", p.decimals, float64(price)/math.Pow10(p.decimals))); again != price {
			t.Errorf("in %s, %d is read back as %d: %v", p.currency, price, again, err)
		}
	})
}

func FuzzATimeOfDayIsReadAsItIsWritten(f *testing.F) {
	for _, clock := range []string{"09:00", "9:00", "24:00", "24:01", "9:5"} {
		f.Add(clock)
	}
	f.Fuzz(func(t *testing.T, clock string) {
		minute := minuteOf(clock)
		if written := fmt.Sprintf("%02d:%02d", minute/60, minute%60); minute >= 0 && clock != written && "0"+clock != written {
			t.Errorf("it is read as %s", written)
		}
	})
}

// Each name is kept in memory, and one that only a file system would find is no zone on a node that has no such files.
func FuzzATimeZoneHasOneSpelling(f *testing.F) {
	for _, name := range []string{"Asia/Kolkata", "Asia//Kolkata", "./Asia/Kolkata", "./EST", "Local"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if _, err := zoneNamed(name); err == nil && name != "" && path.Clean(name) != name {
			t.Error("it is taken for a zone")
		}
	})
}
