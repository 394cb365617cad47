package archive

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

const maxQueryBytes = 1000

// hasMeta is the condition that session s has every entry of a JSON object.
const hasMeta = `NOT EXISTS (SELECT key, value FROM json_each(?) EXCEPT SELECT key, value FROM json_each(s.meta))`

// A matcher is what a passage must hold.
type matcher struct {
	terms    []string         // for FTS5, each quoted
	patterns []*regexp.Regexp // for what its index cannot find
	anyTerm  bool             // one of the terms is enough

	since, until time.Time // until is exclusive
	from, to     int64     // lines; zero is no bound
}

// addWords requires each word. Nothing in them is an operator.
func (m *matcher) addWords(words string) error {
	if len(words) > maxQueryBytes {
		return fmt.Errorf("the words are longer than %d bytes", maxQueryBytes)
	}
	for word := range strings.FieldsSeq(clean(words)) {
		if strings.ContainsFunc(word, unspaced) || !strings.ContainsFunc(word, alphanumeric) {
			m.patterns = append(m.patterns, regexp.MustCompile(`(?i)`+regexp.QuoteMeta(word)))
		} else {
			m.terms = append(m.terms, `"`+strings.ReplaceAll(word, `"`, `""`)+`"`)
		}
	}
	return nil
}

func (m *matcher) addPattern(pattern string) error {
	if len(pattern) > maxQueryBytes {
		return fmt.Errorf("the pattern is longer than %d bytes", maxQueryBytes)
	}
	if pattern == "" {
		return nil
	}
	if _, err := regexp.Compile(pattern); err != nil { // first alone, for an error that quotes only it
		return err
	}
	re, err := regexp.Compile(`(?m)` + pattern)
	if err == nil {
		m.patterns = append(m.patterns, re)
	}
	return err
}

func (m *matcher) empty() bool { return len(m.terms)+len(m.patterns) == 0 }

func alphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// unspaced reports whether r is of a script in which spaces do not end words,
// so that the index takes a whole phrase for one.
func unspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// A passage is some consecutive lines of one entry of a transcript.
type passage struct {
	session *session
	line    int64 // its first
	seq     int64
	time    time.Time
	label   string
	text    string
	spans   [][2]int // of text that matched, in order
}

// find calls yield, until it returns false, with the passages of the sessions
// that match: the best first if m has terms, and otherwise in order.
func (a *Archive) find(ctx context.Context, sessions []*session, m *matcher, yield func(*passage) bool) error {
	return a.transact(ctx, &sql.TxOptions{ReadOnly: true}, func(tx *sql.Tx) error { return m.find(ctx, tx, sessions, yield) })
}

func (m *matcher) find(ctx context.Context, tx *sql.Tx, sessions []*session, yield func(*passage) bool) error {
	since, until := int64(math.MinInt64), int64(math.MaxInt64)
	if !m.since.IsZero() {
		since = m.since.UnixMicro()
	}
	if !m.until.IsZero() {
		until = m.until.UnixMicro()
	}
	byKey := map[int64]*session{}
	var keys []int64
	for _, s := range sessions {
		byKey[s.key], keys = s, append(keys, s.key)
	}
	// A key is reused after its session is deleted, so each row says whose it is.
	const columns = `SELECT s.source, s.id, s.meta, p.id, p.seq, p.time, p.label, `
	run := func(query string, args ...any) (more bool, err error) {
		rows, err := tx.QueryContext(ctx, columns+query, args...)
		if err != nil {
			return false, err
		}
		defer rows.Close()
		for rows.Next() {
			var p passage
			var owner session
			var id, micro int64
			if err := rows.Scan(&owner.source, &owner.id, &owner.meta, &id, &p.seq, &micro, &p.label, &p.text); err != nil {
				return false, err
			}
			p.session, p.line, p.time = byKey[id>>32], id&lineMask, time.UnixMicro(micro)
			if s := p.session; s.source == owner.source && s.id == owner.id && s.meta == owner.meta && m.match(&p) && !yield(&p) {
				return false, nil
			}
		}
		return true, rows.Err()
	}

	if len(m.terms) > 0 && len(keys) > 0 {
		operator := " AND "
		if m.anyTerm {
			operator = " OR "
		}
		_, err := run(`highlight(words, 0, char(1), char(2))
			FROM words CROSS JOIN passages p ON p.id = words.rowid CROSS JOIN sessions s ON s.key = p.id >> 32
			WHERE words MATCH ? AND words.rowid BETWEEN ? AND ? AND words.rowid >> 32 IN (SELECT value FROM json_each(?))
			AND p.time >= ? AND p.time < ? ORDER BY rank`,
			strings.Join(m.terms, operator), slices.Min(keys)<<32, slices.Max(keys)<<32|lineMask, toJSON(keys), since, until)
		return err
	}
	for _, key := range keys {
		from, to := key<<32|min(m.from, lineMask), key<<32|min(cmp.Or(m.to, lineMask), lineMask)
		more, err := run(`p.text FROM passages p CROSS JOIN sessions s ON s.key = ?1
			WHERE p.id BETWEEN coalesce((SELECT max(id) FROM passages WHERE id BETWEEN ?1 << 32 AND ?2), ?2) AND ?3
			AND p.time >= ?4 AND p.time < ?5 ORDER BY p.id`, key, from, to, since, until)
		if !more || err != nil {
			return err
		}
	}
	return nil
}

// match applies the patterns, and sets the spans of p from them and from the
// marks that FTS5 left in its text.
func (m *matcher) match(p *passage) bool {
	if len(m.terms) > 0 {
		var text strings.Builder
		for rest := p.text; rest != ""; {
			var before, marked string
			before, rest, _ = strings.Cut(rest, "\x01")
			marked, rest, _ = strings.Cut(rest, "\x02")
			text.WriteString(before)
			text.WriteString(marked)
			if marked != "" {
				p.spans = append(p.spans, [2]int{text.Len() - len(marked), text.Len()})
			}
		}
		p.text = text.String()
	}
	for _, re := range m.patterns {
		found := re.FindAllStringIndex(p.text, -1)
		if found == nil {
			return false
		}
		for _, span := range found {
			p.spans = append(p.spans, [2]int(span))
		}
	}
	slices.SortFunc(p.spans, func(a, b [2]int) int { return a[0] - b[0] })
	return true
}

// A line is a numbered line of a passage.
type line struct {
	number     int64
	start, end int // in the passage's text
	score      int // how many different matches begin in it
}

func (p *passage) lines() []line {
	var list []line
	spans := p.spans
	for at, text := range lines(p.text) {
		var seen []string
		for ; len(spans) > 0 && spans[0][0] < at+len(text); spans = spans[1:] {
			if word := strings.ToLower(p.text[spans[0][0]:spans[0][1]]); !slices.Contains(seen, word) {
				seen = append(seen, word)
			}
		}
		list = append(list, line{p.line + int64(len(list)), at, at + len(text), len(seen)})
	}
	return list
}
