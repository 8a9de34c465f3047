package audit

import (
	"context"
	"testing"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
)

func TestAnOutcomeIsRecordedThoughTheAgentHasHungUp(t *testing.T) {
	databasetest.Each(t, Migrations, func(t *testing.T, db *database.DB) {
		ctx, hangUp := context.WithCancel(t.Context())
		answered, err := trail{db}.record(ctx, api.Act{Agent: "a", Action: "post-event"})
		if hangUp(); err != nil {
			t.Fatal(err)
		}
		answered(200)
		page, err := trail{db}.list(t.Context(), auth.Identity{}, &filter{To: 1 << 50, Limit: 10})
		if got := page.Body.Entries; err != nil || len(got) != 1 || got[0].Status != 200 {
			t.Errorf("the trail is %+v, %v", got, err)
		}
	})
}
