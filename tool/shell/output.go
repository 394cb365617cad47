package shell

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	keepBytes  = 2 << 20  // of the start of unread output, and again of its end
	floodBytes = 64 << 20 // more than this ends a foreground command
)

// An output collects what a process prints, in bounded memory.
type output struct {
	flooded chan struct{} // closed once floodBytes have been written

	mu         sync.Mutex
	head, tail []byte
	dropped    int64 // between head and tail
	total      int64
	unwanted   bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total += int64(len(p)); o.total > floodBytes && !isClosed(o.flooded) {
		close(o.flooded)
	}
	if o.unwanted {
		return len(p), nil
	}
	n := min(len(p), keepBytes-len(o.head))
	o.head, o.tail = append(o.head, p[:n]...), append(o.tail, p[n:]...)
	if len(o.tail) > 2*keepBytes {
		o.trim()
	}
	return len(p), nil
}

func (o *output) trim() {
	if extra := len(o.tail) - keepBytes; extra > 0 {
		o.tail = o.tail[:copy(o.tail, o.tail[extra:])]
		o.dropped += int64(extra)
	}
}

// take returns the unread output as text, and forgets it.
func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := o.text()
	o.head, o.tail, o.dropped = nil, nil, 0
	return text
}

// last returns at most n bytes from the end of the unread output, and whether
// there is more.
func (o *output) last(n int) (text string, more bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	text = o.text()
	start := max(0, len(text)-n)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:], start > 0
}

// discard drops whatever is written from now on.
func (o *output) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unwanted = true
}

func (o *output) text() string {
	var gap []byte
	if o.trim(); o.dropped > 0 {
		gap = fmt.Appendf(nil, "\n[%d bytes of output were dropped here]\n", o.dropped)
	}
	// A NUL would make the saved output a binary file, which nothing reads.
	text := strings.ReplaceAll(string(slices.Concat(o.head, gap, o.tail)), "\x00", "␀")
	return strings.ToValidUTF8(text, "\uFFFD")
}
