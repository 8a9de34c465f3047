package journal

import "context"

// Prune deletes the saved positions, and the notes of erasures, from before a time that no backlog can reach.
func (j *SQLite) Prune(ctx context.Context, before int64) error {
	return j.tidy(ctx, `DELETE FROM positions WHERE ts < $1`, before)
}
