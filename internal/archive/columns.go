package archive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"tiffin/internal/wire"
)

// The format's version is in each file's path and metadata.
const formatKey, formatVersion = "tiffin.format", "1"

var schema = parquet.NewSchema("fix", parquet.SchemaOf(struct {
	Rider   string  `parquet:"rider,dict"`
	TS      int64   `parquet:"ts,timestamp(millisecond),delta"`
	Lat     int64   `parquet:"lat,decimal(7:10),delta"`
	Lon     int64   `parquet:"lon,decimal(7:10),delta"`
	Acc     float32 `parquet:"acc,optional,dict"`
	Speed   float32 `parquet:"speed,optional,dict"`
	Bearing float32 `parquet:"bearing,optional,dict"`
	Verdict string  `parquet:"verdict,dict"`
	Reason  string  `parquet:"reason,optional,dict"`
}{}))

// A column moves one field between fixes and as many of Parquet's values. Going by column is cheaper than the
// library's rows, and gives a place to pause.
type column struct {
	get func([]fix, []parquet.Value)
	set func([]fix, []parquet.Value) error
}

// columns are those of the schema that follow the rider.
var columns = [...]column{
	integer(func(f *fix) *int64 { return &f.ts }),
	integer(func(f *fix) *int32 { return &f.lat }),
	integer(func(f *fix) *int32 { return &f.lon }),
	reading(func(f *fix) *float32 { return &f.acc }),
	reading(func(f *fix) *float32 { return &f.speed }),
	reading(func(f *fix) *float32 { return &f.bearing }),
	code(func(f *fix) *wire.Verdict { return &f.Verdict }, wire.Refused),
	code(func(f *fix) *wire.Reason { return &f.Reason }, wire.LastReason),
}

// present is the definition level of a value that is not null. A column that is never null ignores it.
const present = 1

func integer[T int32 | int64](field func(*fix) *T) column {
	return column{
		get: func(fixes []fix, values []parquet.Value) {
			for i := range fixes {
				values[i] = parquet.Int64Value(int64(*field(&fixes[i])))
			}
		},
		set: func(fixes []fix, values []parquet.Value) error {
			for i := range fixes {
				*field(&fixes[i]) = T(values[i].Int64())
			}
			return nil
		},
	}
}

// reading is null when it is unknown.
func reading(field func(*fix) *float32) column {
	return column{
		get: func(fixes []fix, values []parquet.Value) {
			for i := range fixes {
				if v := *field(&fixes[i]); v == wire.Unknown {
					values[i] = parquet.Value{}
				} else {
					values[i] = parquet.FloatValue(v).Level(0, present, 0)
				}
			}
		},
		set: func(fixes []fix, values []parquet.Value) error {
			for i := range fixes {
				if values[i].IsNull() {
					*field(&fixes[i]) = wire.Unknown
				} else {
					*field(&fixes[i]) = values[i].Float()
				}
			}
			return nil
		},
	}
}

// code stores the numbers from 1 to last as their text up to any colon, which is the part that never changes. 0 is null.
func code[T interface {
	~uint8
	fmt.Stringer
}](field func(*fix) *T, last T) column {
	texts, stored := make([]string, last+1), make([]parquet.Value, last+1)
	for n := T(1); n <= last; n++ {
		texts[n], _, _ = strings.Cut(n.String(), ":")
		stored[n] = parquet.ByteArrayValue([]byte(texts[n])).Level(0, present, 0)
	}
	return column{
		get: func(fixes []fix, values []parquet.Value) {
			for i := range fixes {
				values[i] = stored[*field(&fixes[i])]
			}
		},
		set: func(fixes []fix, values []parquet.Value) error {
			for i := range fixes {
				n := slices.Index(texts, string(values[i].ByteArray()))
				if n < 0 {
					return fmt.Errorf("this tiffin does not know the code %q; run a newer one", values[i].ByteArray())
				}
				*field(&fixes[i]) = T(n)
			}
			return nil
		},
	}
}
