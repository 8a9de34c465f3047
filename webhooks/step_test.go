package webhooks

import "context"

// Step tries each event that is due.
func (q *Queue) Step(ctx context.Context, to *Endpoint) error {
	for s := q.sender(to, 0); ; {
		err := s.turn(ctx)
		if s.posting.Wait(); err != nil || len(s.busy) == 0 {
			return err
		}
	}
}
