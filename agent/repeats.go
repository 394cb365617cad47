package agent

import (
	"fmt"
	"hash/crc64"
	"slices"

	"github.com/hardy/hardy/tool"
)

const (
	sourceRepeats  = "repeats"
	defaultRepeats = 5
	longestCycle   = 3 // batches
)

// repeats notices a model that is going round in a circle.
type repeats struct {
	recent [longestCycle]uint64 // fingerprints of batches, the latest first
	runs   [longestCycle]int    // runs[n]: batches in a row equal to the one n+1 before
	tool   string
	warned bool // since the last batch
}

func (r *repeats) add(b *batch) {
	var sum uint64
	table := crc64.MakeTable(crc64.ECMA)
	for _, p := range b.calls {
		text := p.result.Text
		if p.result.Saved != "" {
			// The note in the middle of a cut result is never the same twice.
			text = fmt.Sprint(p.result.Size, text[:len(text)/8], text[len(text)-len(text)/8:])
		}
		for _, s := range []string{p.written.Name, p.written.Arguments, text} {
			sum = crc64.Update(sum+1, table, []byte(s))
		}
		for _, f := range p.result.Files {
			sum = crc64.Update(sum, table, f.Data)
		}
		r.tool = p.call.Name
	}
	for n, earlier := range r.recent {
		if r.runs[n]++; earlier != sum {
			r.runs[n] = 0
		}
	}
	r.recent = [longestCycle]uint64(slices.Concat([]uint64{sum}, r.recent[:]))
	r.warned = false
}

// count returns how many times in a row the latest cycle has been gone round.
func (r *repeats) count() int {
	most := 0
	for n, run := range r.runs {
		most = max(most, run/(n+1))
	}
	return most + 1
}

// check returns a warning for the last two rounds before the limit, and an
// error at it.
func (r *repeats) check(most int) ([]tool.Notice, error) {
	switch n := r.count(); {
	case n < 2 || n < most-2:
		return nil, nil
	case n >= most:
		return nil, &LoopError{Tool: r.tool, Repeats: n}
	case r.warned:
		return nil, nil
	default:
		return []tool.Notice{{Source: sourceRepeats, Text: fmt.Sprintf(
			"You have called %s with the same arguments %d times and had the same result each time. "+
				"Try something different, or say what is in your way. If you go on repeating, the run will be stopped.", r.tool, n)}}, nil
	}
}
