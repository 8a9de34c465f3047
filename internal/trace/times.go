package trace

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// times reads the times of one file.
type times struct {
	Options
	layout   string // the last that fitted
	searches int    // that found none
	zoneless bool
}

var (
	yearLast = regexp.MustCompile(`^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})\b`)
	spelling = strings.NewReplacer(", ", " ", "\u202f", " ", "\u00a0", " ", "GMT+", "+", "GMT-", "-", "UTC+", "+", "UTC-", "-", "UTC", "Z", "GMT", "Z")
	layouts  = func() (all []string) {
		dates := []string{
			"2006-1-2T", "2006-1-2 ", "2006/1/2 ", "2006.1.2 ", "2006:1:2 ", "20060102T", "20060102 ",
			"2 Jan 2006 ", "2 January 2006 ", "2-Jan-2006 ", "2-Jan-06 ", "Jan 2 2006 ", "January 2 2006 ", "Mon 2 Jan 2006 ", "Mon Jan 2 2006 ",
		}
		for _, date := range dates {
			for _, clock := range []string{"15:04:05", "3:04:05 PM", "3:04:05PM", "15:04", "3:04 PM", "150405"} {
				for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700"} {
					all = append(all, date+clock+zone)
				}
			}
		}
		return all
	}()
)

// learnOrder settles whether the day or the month comes first, from any time in the file that shows it.
func (t *times) learnOrder(texts iter.Seq2[int, string]) error {
	var doubt error
	for line, text := range texts {
		if t.Dates != "" {
			return nil
		}
		m := yearLast.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		first, _ := strconv.Atoi(m[1])
		second, _ := strconv.Atoi(m[3])
		switch {
		case first > 12 || m[2] == "." && second <= 12: // nobody writes the month first with dots
			t.Dates = "dmy"
		case second > 12:
			t.Dates = "mdy"
		case first != second && doubt == nil:
			doubt = fmt.Errorf("line %d: %q may have the day or the month first: say which with --dates dmy or --dates mdy", line, m[0])
		}
	}
	if t.Dates != "" {
		return nil
	}
	return doubt
}

func (t *times) parse(text string, n numbers) (int64, error) {
	if text == "" {
		return 0, errors.New("there is no time")
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at.UnixMilli(), nil
	}
	if v, ok := n.parse(text); ok {
		// From 1998 to 2065, the four units of epoch time are far apart.
		for _, millis := range []float64{1e3, 1, 1e-3, 1e-6} {
			if ms := v * millis; 9e11 <= ms && ms < 3e12 {
				return int64(math.Round(ms)), nil
			}
		}
	} else if at, ok := t.parseDate(text); ok {
		return at.UnixMilli(), nil
	}
	return 0, fmt.Errorf("the time %.40q is neither epoch time nor a date and time such as 2027-01-04T18:30:05+05:30", text)
}

func (t *times) parseDate(text string) (at time.Time, ok bool) {
	text = strings.Join(strings.Fields(spelling.Replace(strings.ToUpper(text))), " ")
	if m := yearLast.FindStringSubmatch(text); m != nil {
		day, month, year := m[1], m[3], "20"[:4-len(m[4])]+m[4]
		if t.Dates == "mdy" {
			day, month = month, day
		}
		text = year + "-" + month + "-" + day + text[len(m[0]):]
	}
	fits := func(layout string) bool {
		var err error
		if at, err = time.ParseInLocation(layout, text, cmp.Or(t.Zone, time.UTC)); err != nil || layout == "" {
			return false
		}
		t.layout, t.zoneless = layout, t.zoneless || t.Zone == nil && !strings.Contains(layout, "Z")
		return true
	}
	// Only the first few failures search every layout: a file of them would take minutes.
	if ok = fits(t.layout) || t.searches < 1000 && slices.ContainsFunc(layouts, fits); !ok {
		t.searches++
	}
	return at, ok
}
