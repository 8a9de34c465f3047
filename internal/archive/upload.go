package archive

import (
	"context"
	"fmt"

	"tiffin/internal/periodic"
)

// An output turns the tracks of a pile, given in order of rider, into uploaded files that are not listed yet.
type output struct {
	w      *archiver
	pile   pile
	erased erasures
	pace   *periodic.Pacer

	open  *encoder
	files []file
}

// add takes all of a rider's fixes at once, those that stand first. It reorders them, and does not keep them.
func (o *output) add(ctx context.Context, t track) error {
	t.fixes = inOrder(t.fixes, o.pace)
	if through, ok := o.erased[t.rider]; ok {
		_, t.fixes = cut(t.fixes, through)
	}
	if len(t.fixes) == 0 {
		return nil
	}
	if o.open == nil {
		o.open = newEncoder(o.w.limits.group, o.pace)
	}
	if err := o.open.add(t); err != nil || o.open.fixes < o.w.limits.file {
		return err
	}
	return o.flush(ctx)
}

// flush uploads the file under way, if there is one.
func (o *output) flush(ctx context.Context) error {
	if o.open == nil {
		return nil
	}
	data, err := o.open.finish()
	if err != nil {
		return err
	}
	f := file{name: o.pile.newName(), pile: o.pile, contents: o.open.contents, size: int64(len(data)), checksums: checksums(data)}
	// The deadline starts before the note is made, so however long this node pauses, no upload starts once it is gone.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := commit(ctx, o.w.lease, loose{f.name, o.w.now() + hourMillis}.note()); err != nil {
		return err
	}
	if err := o.w.config.Files.Put(ctx, f.name, data); err != nil {
		return fmt.Errorf("writing %s: %w", f.name, err)
	}
	writtenBytes.Add(float64(len(data)))
	o.open, o.files = nil, append(o.files, f)
	return nil
}
