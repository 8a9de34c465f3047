package archive

import (
	"fmt"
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

// A column moves one field between fixes and Parquet's values. Going by column is several times cheaper than the
// library's rows, and gives a place to pause.
type column struct {
	get func(*fix) parquet.Value
	set func(*fix, parquet.Value) error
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
	code(func(f *fix) *wire.Reason { return &f.Reason }, wire.WrongTopic),
}

// present marks a value as not null. A column that is never null ignores the mark.
func present(v parquet.Value) parquet.Value { return v.Level(0, 1, 0) }

func integer[T int32 | int64](field func(*fix) *T) column {
	return column{
		get: func(f *fix) parquet.Value { return parquet.Int64Value(int64(*field(f))) },
		set: func(f *fix, v parquet.Value) error {
			*field(f) = T(v.Int64())
			return nil
		},
	}
}

// reading is null when it is unknown.
func reading(field func(*fix) *float32) column {
	return column{
		get: func(f *fix) parquet.Value {
			if v := *field(f); v != wire.Unknown {
				return present(parquet.FloatValue(v))
			}
			return parquet.Value{}
		},
		set: func(f *fix, v parquet.Value) error {
			if v.IsNull() {
				*field(f) = wire.Unknown
			} else {
				*field(f) = v.Float()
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
	values := make([]parquet.Value, last+1)
	for n := T(1); n <= last; n++ {
		text, _, _ := strings.Cut(n.String(), ":")
		values[n] = present(parquet.ByteArrayValue([]byte(text)))
	}
	return column{
		get: func(f *fix) parquet.Value { return values[*field(f)] },
		set: func(f *fix, v parquet.Value) error {
			for n := range values {
				if string(values[n].ByteArray()) == string(v.ByteArray()) {
					*field(f) = T(n)
					return nil
				}
			}
			return fmt.Errorf("this tiffin does not know the code %q; run a newer one", v.ByteArray())
		},
	}
}
