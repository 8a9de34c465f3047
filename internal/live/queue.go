package live

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// An item is something to do for a rider. It makes needless any with the same subject and a lower rank.
type item interface {
	subject() (rider string, in cell)
	rank() int64
}

// A queue holds items for a pump, which takes them a batch at a time. Each batch is cut down to one item for each
// subject, so what a failing pump puts back is bounded by the number of riders.
type queue[T item] struct {
	mu      sync.Mutex
	pump    pump
	waiting []T
	batch   []T            // taken, and not done yet
	spare   []T            // the last batch's memory
	next    []chan<- error // who awaits what is waiting
	current []chan<- error // who awaits the batch
}

func (q *queue[T]) attach(p pump) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pump = p
	ring(p.wake)
}

func (q *queue[T]) put(items ...T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 && len(items) > 0 {
		ring(q.pump.wake)
	}
	q.waiting = append(q.waiting, items...)
}

// take returns a batch, which is the caller's until it calls done.
func (q *queue[T]) take() []T {
	q.mu.Lock()
	batch := q.waiting
	q.batch, q.waiting, q.spare, q.current, q.next = batch, q.spare, nil, q.next, nil
	q.mu.Unlock()
	return newest(batch)
}

// newest cuts a batch down, in place, to the highest-ranking item for each subject, in order of cell.
func newest[T item](batch []T) []T {
	bySubject := func(a, b T) int {
		riderA, cellA := a.subject()
		riderB, cellB := b.subject()
		if cellA != cellB {
			return cmp.Compare(cellA, cellB)
		}
		return strings.Compare(riderA, riderB)
	}
	slices.SortFunc(batch, func(a, b T) int {
		if order := bySubject(a, b); order != 0 {
			return order
		}
		return cmp.Compare(b.rank(), a.rank())
	})
	return slices.CompactFunc(batch, func(a, b T) bool { return bySubject(a, b) == 0 })
}

// done ends a batch. What failed must have been put back first.
func (q *queue[T]) done(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, waiter := range q.current {
		waiter <- err
	}
	q.spare, q.batch, q.current = reuse(q.batch), nil, nil
}

// reuse empties a batch, and keeps its memory unless it held a backlog.
func reuse[T any](batch []T) []T {
	if cap(batch) > 2*perPipeline {
		return nil
	}
	return batch[:0]
}

// await hurries the pump, and returns a channel that tells how everything that is in the queue now has fared.
func (q *queue[T]) await() <-chan error {
	outcome := make(chan error, 1)
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case len(q.waiting) > 0:
		q.next = append(q.next, outcome)
		ring(q.pump.hurry)
	case len(q.batch) > 0:
		q.current = append(q.current, outcome)
	default:
		outcome <- nil
	}
	return outcome
}

func (q *queue[T]) size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting) + len(q.batch)
}

// drain is the queue's own pump. It runs until ctx ends, and puts back what work could not do.
func (q *queue[T]) drain(ctx context.Context, j job, rest time.Duration, work func(context.Context, []T) (failed []T, err error)) {
	p := newPump()
	q.attach(p)
	p.run(ctx, j, rest, func() error {
		failed, err := work(ctx, q.take())
		q.put(failed...)
		q.done(err)
		return err
	})
}
