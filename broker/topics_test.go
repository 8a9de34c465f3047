package broker

import (
	"strings"
	"testing"
)

func FuzzATopicHasOneSpellingAndNoWildcard(f *testing.F) {
	for _, name := range []string{"orders/o1", "riders/r1/inbox", "restaurants/inbox", "map/1/0/01", "orders/+", "$share/a/orders/o1"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if topic, ok := parseTopic(name); ok && (topic.kind.prefix+topic.id+topic.kind.suffix != name || topic.id == "" || strings.ContainsAny(name, "+#\x00")) {
			t.Errorf("it is read as the id %q", topic.id)
		}
	})
}
