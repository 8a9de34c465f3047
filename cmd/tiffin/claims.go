package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
)

// claimDatabase refuses half a cluster, in which a right that ended on one node would go on on another.
func (s *stores) claimDatabase(ctx context.Context, f *storeFlags) (err error) {
	if s.claim, err = s.db.Claim(ctx, !f.cluster()); s.claim == nil {
		return cmp.Or(err, errors.New("another tiffin uses this database; nodes may share one only if each has --redis and --kafka too"))
	}
	s.undo.add(s.claim.Close)
	return nil
}

// checkKafka refuses a node that would acknowledge fixes which the others' archiver and history never see.
func (s *stores) checkKafka(ctx context.Context) error {
	if s.claim == nil {
		return nil
	}
	if same, err := s.claim.Agrees(ctx, "kafka", s.kafka.Place()); !same {
		return cmp.Or(err, errors.New("another node on this database has other topics; give all the same --kafka and --kafka-prefix"))
	}
	return nil
}

// checkSecret refuses a node that has made up its own secret beside others. One that was given another may start, as
// that is how a secret is changed.
func (s *stores) checkSecret(ctx context.Context, secret []byte) error {
	if s.claim == nil {
		return nil
	}
	const trouble = "another node on this database has another secret, so each refuses the other's tokens, quotes and links"
	if same, err := s.claim.Agrees(ctx, "secret", fmt.Sprintf("%x", sha256.Sum256(secret))[:8]); same || err != nil {
		return err
	} else if os.Getenv("TIFFIN_SECRET") == "" {
		return errors.New(trouble + "; give all the same TIFFIN_SECRET")
	}
	slog.Warn(trouble)
	return nil
}
