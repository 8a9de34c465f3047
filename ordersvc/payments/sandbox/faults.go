package sandbox

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"tiffin/internal/database"
	"tiffin/ordersvc/payments"
)

// Faults are the ways in which the sandbox misbehaves. The zero value has none.
type Faults struct {
	Seed           uint64  `json:"seed,omitempty" doc:"The same seed and the same calls, in the same order, give a node the same faults."`
	DelayMs        int64   `json:"delay_ms,omitempty" minimum:"0" maximum:"3600000" doc:"Each webhook waits for a random time up to this."`
	Repeat         float64 `json:"repeat,omitempty" minimum:"0" maximum:"1" doc:"The share of webhooks that are sent twice."`
	Reorder        float64 `json:"reorder,omitempty" minimum:"0" maximum:"1" doc:"The share that let the next one go first."`
	Drop           float64 `json:"drop,omitempty" minimum:"0" maximum:"1" doc:"The share that are never sent."`
	DelayAnswersMs int64   `json:"delay_answers_ms,omitempty" minimum:"0" maximum:"60000" doc:"The answer to each call waits for a random time up to this."`
	DropAnswers    float64 `json:"drop_answers,omitempty" minimum:"0" maximum:"1" doc:"The share of calls that take effect and then fail."`
	DropCalls      float64 `json:"drop_calls,omitempty" minimum:"0" maximum:"1" doc:"The share that fail with no effect."`
	SlowRefunds    float64 `json:"slow_refunds,omitempty" minimum:"0" maximum:"1" doc:"The share of refunds that are pending for a second, and up to delay_ms more."`
	FailRefunds    float64 `json:"fail_refunds,omitempty" minimum:"0" maximum:"1" doc:"The share that are pending as long, and then fail."`
}

var errDropped = errors.New("the sandbox did not answer, as it was told")

// Misbehave replaces the faults: at once here, and at their next step on other nodes. They outlast a restart.
func (s *Sandbox) Misbehave(ctx context.Context, f Faults) error {
	err := s.DB.Exec(ctx, `UPDATE sandbox_faults SET faults = $1`, database.JSON{Of: f})
	if err != nil {
		return err
	}
	return s.loadFaults(ctx)
}

func (s *Sandbox) loadFaults(ctx context.Context) error {
	d := &s.dice
	d.loading.Lock()
	defer d.loading.Unlock()
	var f Faults
	if err := s.DB.QueryRowContext(ctx, `SELECT faults FROM sandbox_faults`).Scan(database.JSON{Of: &f}); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if f != d.faults {
		d.faults = f
		d.source.Seed(f.Seed, 0)
	}
	return nil
}

// dice decide which faults happen.
type dice struct {
	loading sync.Mutex // so that an older reading can't replace a newer
	mu      sync.Mutex
	faults  Faults
	source  rand.PCG
}

func (d *dice) hit(share float64) bool { return rand.New(&d.source).Float64() < share }

func (d *dice) upTo(ms int64) time.Duration {
	return time.Duration(rand.New(&d.source).Int64N(ms+1)) * time.Millisecond
}

// webhook gives the delay of each copy to send.
func (d *dice) webhook() (delays []time.Duration, overtaken bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.hit(d.faults.Drop) {
		return nil, false
	}
	if delays = append(delays, d.upTo(d.faults.DelayMs)); d.hit(d.faults.Repeat) {
		delays = append(delays, d.upTo(d.faults.DelayMs))
	}
	return delays, d.hit(d.faults.Reorder)
}

func (d *dice) refund() (outcome payments.RefundState, after time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.hit(d.faults.FailRefunds):
		return payments.Failed, settling + d.upTo(d.faults.DelayMs)
	case d.hit(d.faults.SlowRefunds):
		return payments.Refunded, settling + d.upTo(d.faults.DelayMs)
	}
	return payments.Refunded, 0
}

// call stands for the network between Tiffin and a provider.
func call[T any](ctx context.Context, s *Sandbox, do func() (T, error)) (none T, _ error) {
	d := &s.dice
	d.mu.Lock()
	callLost, answerLost, delay := d.hit(d.faults.DropCalls), d.hit(d.faults.DropAnswers), d.upTo(d.faults.DelayAnswersMs)
	d.mu.Unlock()
	if callLost {
		return none, errDropped
	}
	answer, err := do()
	if delay > 0 {
		select {
		case <-ctx.Done():
			return none, ctx.Err()
		case <-time.After(delay):
		}
	}
	if answerLost {
		return none, errDropped
	}
	return answer, err
}
