package sandbox

import (
	"testing"
)

func FuzzASessionAsksOnlyForWhatItWasOpenedFor(f *testing.F) {
	s := New(Config{Secret: []byte("secret")})
	opened, err := s.Open(f.Context(), "o1", 120, "INR")
	if err != nil {
		f.Fatal(err)
	}
	for _, id := range []string{opened.ID, opened.ID + "_", "____", "sandbox1_1" + opened.ID[len("sandbox1_120"):]} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if due, err := s.due(id); (err == nil) != (id == opened.ID) || err == nil && (due.Amount != 120 || due.Currency != "INR") {
			t.Errorf("it asks for %+v: %v", due, err)
		}
	})
}
