package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"tiffin/internal/deployment"
)

// stampKey has no version in its name, so that every version finds it.
const stampKey = "tiffin:deployment"

// Claim keeps a Redis database to one deployment. Redis may be emptied at any time, so call it again and again.
func Claim(ctx context.Context, client redis.UniversalClient, stamp deployment.Stamp) error {
	stored, err := client.SetArgs(ctx, stampKey, stamp.Text(), redis.SetArgs{Mode: "NX", Get: true}).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil
	} else if err == nil {
		err = stamp.Check(stored)
	}
	if errors.Is(err, deployment.ErrTaken) {
		return fmt.Errorf("%w; check --postgres, or use another Redis database, or empty this one if that deployment has gone", err)
	}
	return err
}
