package broker

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"tiffin/internal/auth"
)

func TestWhenTheLobbyIsFullTheStrangerWhoHasWaitedLongestGoes(t *testing.T) {
	const files = 100
	b, _ := newRig(roomy)
	b.lobby.files = files
	rider := logIn(t, b, auth.Rider, 0, day)
	var strangers []*peer
	for range 2 * files {
		strangers = append(strangers, dial(b))
	}
	for i, p := range strangers {
		if _, closed := p.take(); closed != (i <= files) {
			t.Errorf("stranger %d: closed %v", i, closed)
		}
		p.handler.Closed()
	}
	if _, closed := rider.take(); closed || b.lobby.waiting.Len() > 0 {
		t.Errorf("the rider: closed %v; %d are still in the lobby", closed, b.lobby.waiting.Len())
	}
}

func TestOnlyStaffCanTakeAllTheConnections(t *testing.T) {
	limits := roomy
	limits.Connections = 4 * fairShare
	for role, want := range map[auth.Role]int{auth.Rider: fairShare, auth.Customer: limits.Connections / 2, auth.Service: limits.Connections} {
		b, _ := newRig(limits)
		var in []*peer
		knock := func(id string, n int) bool {
			p := dial(b)
			p.send(bytes.Replace(v5.connect(role, id, 0, day), []byte("phone"), fmt.Appendf(nil, "%05d", n), 1))
			_, closed := p.take()
			in = append(in, p)
			return !closed
		}
		got := 0
		for knock("greedy", got) {
			got++
		}
		if got != want || !knock("greedy", 0) {
			t.Errorf("a %s got %d connections, or can't replace one", role, got)
		}
		if role != auth.Service && !knock("modest", 0) {
			t.Error("others are kept out")
		}
		for _, p := range in {
			p.handler.Closed()
		}
		if b.shares != (shares{}) {
			t.Error("connections that have closed are still counted")
		}
	}
}

func TestOnlyFixesAndStaffMayNeedALargePacket(t *testing.T) {
	limits := roomy
	limits.PacketSize = 1 << 20
	large := strings.Repeat(" ", smallPacket)
	for role, allowed := range map[auth.Role][2]bool{auth.Customer: {false, false}, auth.Rider: {true, false}, auth.Agent: {true, true}} {
		for i, packet := range [][]byte{v5.publish("riders/r1/fix", 1, 1, large), v5.subscribe(large)} {
			b, _ := newRig(limits)
			p := dial(b)
			p.send(v5.connect(role, "r1", 0, time.Hour))
			connack, _ := p.take()
			p.send(packet)
			if _, closed := p.take(); closed == allowed[i] || bytes.Contains(connack, []byte{0x27, 0, 0, smallPacket >> 8, 0}) == allowed[0] {
				t.Errorf("%s, packet %#x: closed %v, after the CONNACK %x", role, packet[0], closed, connack)
			}
		}
	}
}
