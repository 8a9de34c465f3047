package archive

import (
	"bytes"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"tiffin/internal/periodic"
)

// batch is how many values go to or from the library at a time.
const batch = 512

var writerOptions = []parquet.WriterOption{
	schema,
	parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}),
	parquet.KeyValueMetadata(formatKey, formatVersion),
	parquet.SortingWriterConfig(parquet.SortingColumns(parquet.Ascending("rider"), parquet.Ascending("ts"))),
	parquet.DataPageStatistics(false), // row groups are small, and have their own
	parquet.PageBufferSize(64 << 10),
	parquet.WriteBufferSize(0),
}

// An encoder makes one file, in memory, of tracks that come in order of rider.
type encoder struct {
	contents
	pace   *periodic.Pacer
	data   bytes.Buffer
	writer *parquet.GenericWriter[any]

	// The row group under way.
	group  []fix
	riders []span
	values []parquet.Value
}

// A span is a number of consecutive rows with one rider.
type span struct {
	rider string
	rows  int
}

func newEncoder(groupSize int, pace *periodic.Pacer) *encoder {
	e := &encoder{
		firstTS: math.MaxInt64, lastTS: math.MinInt64,
		pace: pace, group: make([]fix, 0, groupSize), values: make([]parquet.Value, 0, batch),
	}
	e.writer = parquet.NewGenericWriter[any](&e.data, writerOptions...)
	return e
}

// add takes a track that is in order and not empty.
func (e *encoder) add(t track) error {
	if e.fixes == 0 {
		e.firstRider = t.rider
	}
	e.lastRider, e.fixes = t.rider, e.fixes+len(t.fixes)
	e.firstTS, e.lastTS = min(e.firstTS, t.fixes[0].ts), max(e.lastTS, t.fixes[len(t.fixes)-1].ts)
	for rest := t.fixes; len(rest) > 0; {
		n := min(len(rest), cap(e.group)-len(e.group))
		e.group, e.riders, rest = append(e.group, rest[:n]...), append(e.riders, span{t.rider, n}), rest[n:]
		if len(e.group) == cap(e.group) {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush writes the row group.
func (e *encoder) flush() error {
	var (
		spans = e.riders
		rider parquet.Value
		left  int
	)
	getRiders := func(_ []fix, values []parquet.Value) {
		for i := range values {
			if left == 0 {
				rider, left, spans = parquet.ByteArrayValue([]byte(spans[0].rider)), spans[0].rows, spans[1:]
			}
			values[i] = rider
			left--
		}
	}
	for i, w := range e.writer.ColumnWriters() {
		get := getRiders
		if i > 0 {
			get = columns[i-1].get
		}
		if err := e.writeColumn(w, get); err != nil {
			return err
		}
	}
	e.group, e.riders = e.group[:0], e.riders[:0]
	return e.writer.Flush()
}

func (e *encoder) writeColumn(w *parquet.ColumnWriter, get func([]fix, []parquet.Value)) error {
	for some := range slices.Chunk(e.group, batch) {
		values := e.values[:len(some)]
		get(some, values)
		if _, err := w.WriteRowValues(values); err != nil {
			return err
		}
	}
	defer e.pace.Rest()
	return w.Flush()
}

// finish returns the file.
func (e *encoder) finish() ([]byte, error) {
	if err := e.flush(); err != nil {
		return nil, err
	}
	err := e.writer.Close()
	return e.data.Bytes(), err
}
