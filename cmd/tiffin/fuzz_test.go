package main

import (
	"strings"
	"testing"

	"tiffin/internal/wire"
)

func FuzzAMapStyleAddsOneSourceToThePolicyAndNoDirective(f *testing.F) {
	f.Add("https://maps.example.com:8443/style.json?key=a;b")
	f.Add("https://a;script-src%20*/")
	f.Fuzz(func(t *testing.T, style string) {
		if sources, _ := (mapFlags{Style: style}).sources(); len(strings.Fields(sources)) > 2 || strings.ContainsAny(sources, ";,'*\r\n") {
			t.Errorf("the policy gets %q", sources)
		}
	})
}

func FuzzAnyFileNamesARider(f *testing.F) {
	f.Add("Morning ride #2.gpx")
	f.Add("r1.csv")
	f.Fuzz(func(t *testing.T, file string) {
		if id := riderNamedAfter(file); !wire.ValidID(id) || riderNamedAfter(id+".gpx") != id {
			t.Errorf("it names %q", id)
		}
	})
}
