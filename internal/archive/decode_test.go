package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tiffin/internal/periodic"
)

type oneFile struct {
	Files
	data []byte
	read int
}

func (o *oneFile) Read(_ context.Context, _ string, offset int64, into []byte) error {
	n, err := bytes.NewReader(o.data).ReadAt(into, offset)
	o.read += n
	return err
}

// encoded gives each rider the same fixes.
func encoded(t *testing.T, e *encoder, riders int, fixes []fix) (*oneFile, file) {
	for i := range riders {
		must(t, e.add(track{fmt.Sprintf("r%03d", i), fixes}))
	}
	data, err := e.finish()
	must(t, err)
	return &oneFile{data: data}, file{size: int64(len(data)), checksums: checksums(data)}
}

func TestEveryDamagedByteIsAnError(t *testing.T) {
	stored, f := encoded(t, newEncoder(3, new(periodic.Pacer)), 3, []fix{fixOf(entryAt(noon)), fixOf(entryAt(noon + 1))})
	for i := range stored.data {
		stored.data[i] ^= 1 << (i % 8)
		if read, err := readRider(t.Context(), stored, f, "r001"); !errors.Is(err, errDamaged) {
			t.Fatalf("damage to byte %d of %d gave %v, %v", i, f.size, read, err)
		}
		stored.data[i] ^= 1 << (i % 8)
	}
}

func TestARiderCostsAPartOfAFileAndAllOfThatIsChecked(t *testing.T) {
	random, fixes := rand.New(rand.NewPCG(1, 2)), make([]fix, 1000)
	for i := range fixes {
		fixes[i] = fixOf(entryAt(noon + int64(i)))
		fixes[i].lat, fixes[i].lon = random.Int32N(perDegree), random.Int32N(perDegree)
	}
	stored, f := encoded(t, newEncoder(len(fixes), new(periodic.Pacer)), 64, fixes)
	read, err := readRider(t.Context(), stored, f, "r020")
	if must(t, err); !slices.Equal(read, fixes) || stored.read > len(stored.data)/3 {
		t.Errorf("%d fixes took %d bytes of %d", len(read), stored.read, f.size)
	}
	for i := 0; i < len(stored.data); i += blockSize / 3 {
		stored.data[i]++
		if read, err := readRider(t.Context(), stored, f, "r020"); !errors.Is(err, errDamaged) && !slices.Equal(read, fixes) {
			t.Fatalf("damage to byte %d of %d gave %d fixes and %v", i, f.size, len(read), err)
		}
		stored.data[i]--
	}
}

func TestAFileInALaterFormatIsRefused(t *testing.T) {
	e := newEncoder(3, new(periodic.Pacer))
	e.writer.SetKeyValueMetadata(formatKey, "2")
	stored, f := encoded(t, e, 1, []fix{fixOf(entryAt(noon))})
	if _, err := readRider(t.Context(), stored, f, "r000"); err == nil || !strings.Contains(err.Error(), "run a newer one") {
		t.Errorf("got %v", err)
	}
}
