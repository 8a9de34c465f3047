package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"

	"tiffin/internal/periodic"
)

// footerGuess is enough of a file's end for any usual footer, and is the whole of a small file.
const footerGuess = 64 << 10

// A decoder reads one file, a row group at a time.
type decoder struct {
	window
	file  *parquet.File
	fixes []fix
}

func openFile(ctx context.Context, files Files, f file) (*decoder, error) {
	d := &decoder{ctx: ctx, files: files, of: f}
	tail := min(f.size, footerGuess)
	err := d.cover(f.size-tail, tail)
	if err == nil {
		d.file, err = parquet.OpenFile(&d.window, f.size,
			parquet.FileSchema(schema), parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.name, err)
	}
	if version, _ := d.file.Lookup(formatKey); version != formatVersion {
		return nil, fmt.Errorf("%s has format %q, and this tiffin reads %q; run a newer one", f.name, version, formatVersion)
	}
	return d, nil
}

// readRider returns the fixes that a file holds of one rider.
func readRider(ctx context.Context, files Files, f file, rider string) (fixes []fix, err error) {
	d, err := openFile(ctx, files, f)
	if err != nil {
		return nil, err
	}
	for i, group := range d.file.Metadata().RowGroups {
		if riders := group.Columns[0].MetaData.Statistics; rider < string(riders.MinValue) || rider > string(riders.MaxValue) {
			continue
		}
		tracks, err := d.tracks(i, rider, new(periodic.Pacer))
		if err != nil {
			return nil, err
		}
		for _, t := range tracks {
			fixes = append(fixes, t.fixes...)
		}
	}
	return fixes, nil
}

const everyone = ""

// tracks decodes a row group: one rider's part of it, or everyone's. They are good until the next call.
func (d *decoder) tracks(group int, rider string, pace *periodic.Pacer) (tracks []track, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("reading %s: %w", d.of.name, err)
		}
	}()
	place, chunks := d.file.Metadata().RowGroups[group], d.file.RowGroups()[group].ColumnChunks()
	if err := d.cover(place.FileOffset, place.TotalCompressedSize); err != nil {
		return nil, err
	}
	spans, err := readSpans(chunks[0], int(place.NumRows))
	if err != nil {
		return nil, err
	}
	skip, rows := 0, 0
	for _, s := range spans {
		if rider == everyone || s.rider == rider {
			rows += s.rows
		} else if s.rider < rider {
			skip += s.rows
		}
	}
	d.fixes = slices.Grow(d.fixes[:0], rows)[:rows]
	for i, c := range columns {
		err := eachBatch(chunks[i+1], skip, rows, func(row int, values []parquet.Value) error {
			return c.set(d.fixes[row:][:len(values)], values)
		})
		if err != nil {
			return nil, err
		}
		if rider == everyone { // one rider's part is over soon enough
			pace.Rest()
		}
	}
	rest := d.fixes
	for _, s := range spans {
		if rider == everyone || s.rider == rider {
			tracks, rest = append(tracks, track{s.rider, rest[:s.rows]}), rest[s.rows:]
		}
	}
	return tracks, nil
}

func readSpans(riders parquet.ColumnChunk, rows int) (spans []span, err error) {
	err = eachBatch(riders, 0, rows, func(_ int, values []parquet.Value) error {
		for i := range values {
			if rider := values[i].ByteArray(); len(spans) == 0 || spans[len(spans)-1].rider != string(rider) {
				spans = append(spans, span{rider: string(rider)})
			}
			spans[len(spans)-1].rows++
		}
		return nil
	})
	return spans, err
}

var batches = sync.Pool{New: func() any { return new([batch]parquet.Value) }}

// eachBatch skips some of a column's values, and visits a number of those that follow.
func eachBatch(chunk parquet.ColumnChunk, skip, rows int, visit func(row int, values []parquet.Value) error) error {
	pages := chunk.Pages()
	defer pages.Close()
	if err := pages.SeekToRow(int64(skip)); err != nil {
		return err
	}
	values := batches.Get().(*[batch]parquet.Value)
	defer batches.Put(values)
	for row := 0; row < rows; {
		page, err := pages.ReadPage()
		if err != nil {
			return err
		}
		for reader := page.Values(); err == nil && row < rows; {
			var n int
			n, err = reader.ReadValues(values[:min(batch, rows-row)])
			err = cmp.Or(visit(row, values[:n]), err)
			row += n
		}
		parquet.Release(page)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}
