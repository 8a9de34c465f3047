package socket

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/gobwas/ws"
)

// ends is both the connection below a layer and the handler above it.
type ends struct {
	fed, written []byte
	closed       bool
}

func (e *ends) Feed(b []byte, _ time.Time) bool { e.fed = append(e.fed, b...); return false }
func (e *ends) Write(b []byte) bool             { e.written = append(e.written, b...); return true }
func (e *ends) Close()                          { e.closed = true }
func (*ends) Backlog() int                      { return 0 }
func (*ends) Finish()                           {}
func (*ends) Closed()                           {}

// unframed feeds the bytes in pieces, of which the first came with the request.
func unframed(t *testing.T, sent []byte, size int) *ends {
	e := &ends{}
	f := overWebSocket(bytes.Clone(sent[:min(size, len(sent))]), func(Conn) Handler { return e })(e).(*framer)
	f.Feed(nil, time.Time{})
	for piece := range slices.Chunk(sent[min(size, len(sent)):], size) {
		buf := bytes.Clone(piece)
		f.Feed(buf, time.Time{})
		if clear(buf); len(f.partial) > ws.MaxHeaderSize+ws.MaxControlFramePayloadSize {
			t.Fatalf("it holds %d bytes", len(f.partial))
		}
	}
	return e
}

func fromClient(op ws.OpCode, fin bool, payload string) []byte {
	return ws.MustCompileFrame(ws.MaskFrameWith(ws.NewFrame(op, fin, []byte(payload)), [4]byte{1, 2, 3, 4}))
}

var long = string(bytes.Repeat([]byte("12345"), 60))

var conversations = map[string]struct {
	sent   [][]byte
	fed    string
	answer string
}{
	"messages":              {[][]byte{fromClient(ws.OpBinary, true, "ab"), fromClient(ws.OpBinary, true, ""), fromClient(ws.OpBinary, true, long)}, "ab" + long, ""},
	"a ping in a message":   {[][]byte{fromClient(ws.OpBinary, false, "abc"), fromClient(ws.OpPing, true, "hi"), fromClient(ws.OpContinuation, true, "de")}, "abcde", "\x8a\x02hi"},
	"an empty ping":         {[][]byte{fromClient(ws.OpPong, true, "x"), fromClient(ws.OpPing, true, "")}, "", "\x8a\x00"},
	"a close":               {[][]byte{fromClient(ws.OpBinary, true, "a"), fromClient(ws.OpClose, true, "\x03\xe9"), fromClient(ws.OpBinary, true, "b")}, "a", "\x88\x02\x03\xe8"},
	"an empty close":        {[][]byte{fromClient(ws.OpClose, true, "")}, "", "\x88\x02\x03\xe8"},
	"half a status":         {[][]byte{fromClient(ws.OpClose, true, "\x03")}, "", "\x88\x02\x03\xea"},
	"a reserved status":     {[][]byte{fromClient(ws.OpClose, true, "\x03\xed")}, "", "\x88\x02\x03\xea"},
	"a reason not in UTF-8": {[][]byte{fromClient(ws.OpClose, true, "\x03\xe8\xff")}, "", "\x88\x02\x03\xea"},
	"text":                  {[][]byte{fromClient(ws.OpText, true, "a")}, "", "\x88\x02\x03\xeb"},
	"no mask":               {[][]byte{{0x82, 1, 'a'}}, "", "\x88\x02\x03\xea"},
	"a stray continuation":  {[][]byte{fromClient(ws.OpContinuation, true, "a")}, "", "\x88\x02\x03\xea"},
	"a long ping":           {[][]byte{fromClient(ws.OpPing, true, long)}, "", "\x88\x02\x03\xea"},
	"an endless frame":      {[][]byte{{0x82, 0xff, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0}, []byte(long)}, long, ""},
}

func TestFramesAreReadWhereverTheyAreCut(t *testing.T) {
	for name, c := range conversations {
		sent := slices.Concat(c.sent...)
		for size := 1; size <= len(sent); size++ {
			e := unframed(t, sent, size)
			if closes := c.answer != "" && c.answer[0] == 0x88; string(e.fed) != c.fed || string(e.written) != c.answer || e.closed != closes {
				t.Fatalf("%s, in pieces of %d: fed %q, answered %q, closed %t", name, size, e.fed, e.written, e.closed)
			}
		}
	}
}

// FuzzFrames checks that what any bytes mean does not depend on how they are cut.
func FuzzFrames(f *testing.F) {
	for _, c := range conversations {
		f.Add(slices.Concat(c.sent...), uint8(2))
	}
	f.Fuzz(func(t *testing.T, sent []byte, size uint8) {
		if whole, cut := unframed(t, sent, len(sent)+1), unframed(t, sent, 1+int(size)); !bytes.Equal(whole.fed, cut.fed) || whole.closed != cut.closed {
			t.Errorf("whole it gave %+v, and cut %+v", whole, cut)
		}
	})
}
