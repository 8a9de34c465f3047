package outbox

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

const (
	slack      = 1000 // spent records that are not worth a rewrite
	syncWithin = time.Second
	retryEvery = 30 * time.Second // while the disk fails
)

// A file is a log of records, which is written afresh when most of them are spent. A record is with the operating
// system when write returns, and so outlives the process. Against a power cut, taps and corrections are synced at once,
// and fixes within a second.
type file struct {
	path    string
	lock    *flock.Flock
	trouble func(error)

	log     *os.File // nil until the first write, and after one that failed
	records int
	failed  time.Time // of the last attempt, if the log is behind the outbox
	syncing atomic.Bool
}

func openFile(path string, apply func(record), trouble func(error)) (*file, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f := &file{path: path, lock: flock.New(path + ".lock"), trouble: trouble}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errors.New("this rider's outbox is already open: close the other Rider first")
	}
	if err := f.read(apply); err != nil {
		f.lock.Close()
		return nil, err
	}
	return f, nil
}

func (f *file) read(apply func(record)) error {
	text, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	damaged, err := replay(text, apply)
	if damaged > 0 {
		f.trouble(fmt.Errorf("%d damaged records in the outbox were skipped", damaged))
	}
	return err
}

// write stores r, which has already been applied: all is the outbox with it, and has that many records waiting.
func (f *file) write(r record, waiting int, all iter.Seq[record]) {
	switch {
	case time.Since(f.failed) < retryEvery && r.Tap == nil:
	case f.log == nil || f.records > 2*waiting+slack:
		f.note(f.rewrite(all))
	default:
		f.note(f.append(r))
	}
}

func (f *file) note(err error) {
	if err == nil {
		f.failed = time.Time{}
		return
	}
	if f.failed.IsZero() {
		f.trouble(fmt.Errorf("the outbox cannot be saved, so what is unsent would not outlive the app: %w", err))
	}
	f.log.Close()
	f.log, f.failed = nil, time.Now()
}

func (f *file) append(r record) error {
	log := f.log
	if _, err := log.Write(r.line()); err != nil {
		return err
	}
	f.records++
	if r.Tap != nil || r.Settle != nil {
		return log.Sync()
	}
	if r.Fix != nil && !f.syncing.Swap(true) {
		time.AfterFunc(syncWithin, func() {
			f.syncing.Store(false)
			_ = log.Sync() // if it has been closed, what replaced it was synced
		})
	}
	return nil
}

func (f *file) rewrite(all iter.Seq[record]) error {
	log, err := os.OpenFile(f.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(log)
	_, _ = w.WriteString(head) // Flush returns any error
	f.records = 0
	for r := range all {
		_, _ = w.Write(r.line())
		f.records++
	}
	f.log.Close() // Windows renames no file that is open
	if err := errors.Join(w.Flush(), log.Sync(), log.Close()); err != nil {
		return errors.Join(err, os.Remove(log.Name()))
	}
	if err := os.Rename(log.Name(), f.path); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(f.path)); err == nil {
		_ = folder.Sync() // not every system can
		folder.Close()
	}
	f.syncing.Store(false) // a sync that is due is of the old log
	f.log, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

// close leaves only what is waiting, so that no trace of a finished ride stays on the phone.
func (f *file) close(all iter.Seq[record]) {
	f.note(f.rewrite(all))
	f.log.Close()
	f.lock.Close()
}
