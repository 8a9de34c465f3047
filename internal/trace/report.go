package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tiffin/internal/wire"
)

func stamp(ts int64) string { return time.UnixMilli(ts).UTC().Format(time.RFC3339) }

func (p Replay) announce(t *Trace, s schedule) {
	fmt.Fprintf(p.Progress, "sending %d fixes as rider %s: a ride of %v from %s\n",
		len(t.Fixes), p.Rider, (time.Duration(s.last-s.first) * time.Millisecond).Round(time.Second), stamp(s.first))
	if s.moved != 0 {
		fmt.Fprintf(p.Progress, "its times are moved, to run from %s to %s\n", stamp(s.first+s.moved), stamp(s.last+s.moved))
	}
}

// summarise prints each verdict's count, with its reasons under it. A replay of which nothing was kept has failed.
func (p Replay) summarise(counts string, t *Trace) error {
	var verdicts map[string]int
	if err := json.Unmarshal([]byte(counts), &verdicts); err != nil {
		return err
	}
	total, refused := 0, 0
	for v := wire.Live; v <= wire.Refused; v++ {
		count, reasons := 0, new(strings.Builder)
		for _, key := range slices.Sorted(maps.Keys(verdicts)) {
			if verdict, code, _ := strings.Cut(key, " "); verdict == v.String() {
				count += verdicts[key]
				if reason := new(wire.Reason); reason.UnmarshalText([]byte(code)) == nil {
					fmt.Fprintf(reasons, "%17d  %s\n", verdicts[key], *reason)
				}
			}
		}
		fmt.Fprintf(p.Report, "%-9s %7d\n%s", v, count, reasons)
		total, refused = total+count, count
	}
	if t.Skipped > 0 {
		fmt.Fprintf(p.Report, "%-9s %7d\n", "unread", t.Skipped)
	}
	if total > 0 && refused == total {
		return errors.New("the server refused every fix")
	}
	return nil
}
