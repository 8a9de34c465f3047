package need_test

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"

	"tiffin/internal/need"
)

func TestAnAddressIsFreeThoughOtherTestsAreStartingPrograms(t *testing.T) {
	var starting sync.WaitGroup
	t.Cleanup(starting.Wait)
	for range 4 {
		starting.Go(func() {
			for t.Context().Err() == nil {
				_ = exec.Command(os.Args[0], "-test.run=^$").Run()
			}
		})
	}
	for range 1000 {
		l, err := net.Listen("tcp", need.Address(t))
		if err != nil {
			t.Fatal(err)
		}
		l.Close()
	}
}
