package main

import (
	"bytes"
	"slices"
	"testing"
)

// unpacked is the packets in WebSocket frames that come in pieces of a size.
func unpacked(frames []byte, size int) (packets []byte, ok bool) {
	f := &fleet{conns: []conn{{}}}
	f.conns[0].upgraded = true
	var tail []byte
	for piece := range slices.Chunk(frames, size) {
		payloads, ok := f.unframe(0, bytes.Clone(piece))
		if !ok {
			return nil, false
		}
		split(payloads, &tail, func(head byte, body []byte) { packets = packet(packets, head, body) })
	}
	return packets, true
}

func FuzzPacketsAreFoundHoweverTheyAreCut(f *testing.F) {
	f.Add([]byte("\x82\x03\x30\x03\x00\x89\x00\x82\x7e\x00\x04\x01a\xd0\x00"), uint8(1))
	f.Fuzz(func(t *testing.T, frames []byte, size uint8) {
		whole, wholeOK := unpacked(frames, len(frames)+1)
		if cut, ok := unpacked(frames, 1+int(size)); ok != wholeOK || !bytes.Equal(whole, cut) {
			t.Errorf("whole they are %x, and cut %x", whole, cut)
		}
	})
}
