package ingest

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"tiffin/internal/wire"
	"tiffin/mobile-sdk-go/tiffinpb"
)

func packed(f *tiffinpb.Fixes) string {
	payload, _ := proto.Marshal(f)
	return string(payload)
}

// inColumns is so many fixes, 4 s apart, that end now.
func inColumns(fixes int) *tiffinpb.Fixes {
	f := &tiffinpb.Fixes{
		Version: 1, Ts: slices.Repeat([]int64{4000}, fixes), Lat: slices.Repeat([]int64{180}, fixes), Lon: slices.Repeat([]int64{-40}, fixes),
		Acc: slices.Repeat([]uint32{81}, fixes), Speed: slices.Repeat([]uint32{53}, fixes), Bearing: slices.Repeat([]uint32{91}, fixes),
	}
	f.Ts[0], f.Lat[0], f.Lon[0] = now-4000*int64(fixes-1), 17_725_401, 83_301_287
	return f
}

// asJSON writes the same fixes as text, from the schema's comments alone. It returns "" if the columns don't match.
func asJSON(f *tiffinpb.Fixes) string {
	if len(f.Lat) != len(f.Ts) || len(f.Lon) != len(f.Ts) {
		return ""
	}
	fixes := make([]string, len(f.Ts))
	var ts, lat, lon int64
	for i := range fixes {
		ts, lat, lon = ts+f.Ts[i], lat+f.Lat[i], lon+f.Lon[i]
		fixes[i] = fmt.Sprintf(`{"ts":%d,"lat":%de-6,"lon":%de-6`, ts, lat, lon)
	}
	for format, column := range map[string][]uint32{`,"acc":%de-1`: f.Acc, `,"speed":%de-1`: f.Speed, `,"bearing":%d`: f.Bearing} {
		if len(column) != 0 && len(column) != len(fixes) {
			return ""
		}
		for i, v := range column {
			if v != 0 {
				fixes[i] += fmt.Sprintf(format, v-1)
			}
		}
	}
	if len(fixes) == 0 {
		return "[]"
	}
	return "[" + strings.Join(fixes, "},") + "}]"
}

func FuzzProtobufIsReadAsTheSameFixesInJSON(f *testing.F) {
	for _, spoil := range []func(*tiffinpb.Fixes){
		func(*tiffinpb.Fixes) {},
		func(f *tiffinpb.Fixes) { f.Version = 2 },
		func(f *tiffinpb.Fixes) { f.Acc, f.Speed, f.Bearing = nil, nil, nil },
		func(f *tiffinpb.Fixes) { f.Acc[0], f.Speed[1], f.Bearing[2] = 0, 1, 362 },
		func(f *tiffinpb.Fixes) { f.Acc[0], f.Speed[0] = math.MaxUint32, math.MaxUint32 },
		func(f *tiffinpb.Fixes) { f.Lat = f.Lat[:2] },
		func(f *tiffinpb.Fixes) { f.Speed = f.Speed[:2] },
		func(f *tiffinpb.Fixes) { f.Ts = nil },
		func(f *tiffinpb.Fixes) { f.Ts[0] /= 1000 },
		func(f *tiffinpb.Fixes) { f.Ts[1], f.Lat[2] = math.MaxInt64, math.MinInt64 },
		func(f *tiffinpb.Fixes) { f.Lat[0], f.Lon[0] = 0, 0 },
		func(f *tiffinpb.Fixes) { f.Lat[1] = 70e6 },
	} {
		fixes := inColumns(3)
		spoil(fixes)
		f.Add(packed(fixes)[1:])
	}
	for _, seed := range []string{"", "\x00", "\x01", "\x01\x12\x7f", "\x01\x10\x02\x18\x02\x20\x02", packed(inColumns(2))[1:] + "\x7a\x03new"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		decoded(packed(inColumns(5))) // nothing may be left of it in the columns that are reused
		got, unreadable := decoded("\x08" + rest)
		var sent tiffinpb.Fixes
		var text string
		if proto.Unmarshal([]byte("\x08"+rest), &sent) == nil && sent.Version == 1 {
			text = asJSON(&sent)
		}
		if want, wantUnreadable := decoded(text); unreadable != wantUnreadable || !slices.Equal(got, want) {
			t.Fatalf("%q\n got %v %q\nwant %v %q", rest, got, unreadable, want, wantUnreadable)
		}
	})
}

func TestProtobufHasTheSameLimitAndFarPastItCostsNoMemory(t *testing.T) {
	for fixes, want := range map[int]wire.Reason{maxFixes: 0, maxFixes + 1: wire.TooMany} {
		if _, unreadable := decoded(packed(inColumns(fixes))); unreadable != want {
			t.Errorf("%d fixes gave %q", fixes, unreadable)
		}
	}
	flood := []byte(packed(&tiffinpb.Fixes{Version: 1, Ts: make([]int64, maxBody)}))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	unreadable := Native(new(Message), flood, now)
	if runtime.ReadMemStats(&after); unreadable != wire.TooMany || after.TotalAlloc-before.TotalAlloc > maxBody {
		t.Errorf("a flood gave %q, and took %d bytes", unreadable, after.TotalAlloc-before.TotalAlloc)
	}
}

func decoding(t testing.TB, payload string) func() {
	m, text := new(Message), []byte(payload)
	return func() {
		if m.Entries = m.Entries[:0]; Native(m, text, now) != 0 || m.Fault() != 0 {
			t.Fatal(m.Entries)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for _, fixes := range []int{1, 100} {
		text := asJSON(inColumns(fixes))
		if fixes == 1 {
			text = strings.Trim(text, "[]")
		}
		for _, format := range [][2]string{{"json", text}, {"protobuf", packed(inColumns(fixes))}} {
			b.Run(format[0]+"/fixes="+strconv.Itoa(fixes), func(b *testing.B) {
				b.ReportAllocs()
				for next := decoding(b, format[1]); b.Loop(); {
					next()
				}
			})
		}
	}
}
