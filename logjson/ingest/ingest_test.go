package ingest_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/ingest"
)

func TestDamage(t *testing.T) {
	good := answer("s", 1, "1/1", used(10, 1), use("t", "Read"))
	cut := answer("s", 3, "3/3", used(1000, 1), said)
	dir := files{
		"s.jsonl": {
			"garbage", good, "",
			result("s", 2, "t", false, strings.Repeat(`a "long" line\`, 400_000)),
			cut[:len(cut)/2] + cut,
			strings.Repeat(`{"a":`, 100_000),
			`[1]`, `{"type":"from the future"}`,
			answer("s", 4, "4/4", `"input_tokens":-5,"output_tokens":1e30,"cache_read_input_tokens":"7"`, `null,3`),
			cut[:len(cut)-1],
		},
		"notes.txt":     {"hello"},
		"history.jsonl": {`{"display":"hi","timestamp":1,"sessionId":"s"}`},
		"future.jsonl":  {`{"version":99,"seq":1,"kind":"start"}`},
		"bad.jsonl.zst": {"not compressed"},
	}.write(t, t.TempDir())
	got := read(t, dir)
	check(t, "usage", got.usage, map[string]tokens{"s": {Input: 10, Read: 7, Output: 1}})
	check(t, "broken lines", got.stats.BrokenLines, 5)
	var skipped []string
	for _, s := range got.stats.Skipped {
		skipped = append(skipped, filepath.Base(s.Path))
	}
	check(t, "skipped", skipped, []string{"bad.jsonl.zst", "future.jsonl", "history.jsonl", "notes.txt"})
	if reason := got.stats.Skipped[1].Reason; !strings.Contains(reason, "newer") {
		t.Errorf("a newer format is skipped because %q", reason)
	}
	if n := len(got.sessions["s"][2].Result.Text); n != 14*400_000 {
		t.Errorf("the long result has %d bytes", n)
	}
}

func TestWaysToSaveAFile(t *testing.T) {
	text := strings.Join(append(header(0, "s", ""), count(1, used(10, 1), "")), "\n")
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"windows.JSONL": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n\r\n"),
		"spaced.jsonl":  strings.NewReplacer(`":`, `" : `, `,"`, `, "`).Replace(text),
		"r.jsonl.zst":   string(encoder.EncodeAll([]byte(text), nil)),
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_ = os.Symlink(dir, filepath.Join(dir, "loop")) // where the system allows it
		for _, paths := range [][]string{{dir}, {path}, {dir, path, dir}} {
			got := read(t, paths...)
			check(t, name, got.usage, map[string]tokens{"s": {Input: 10, Output: 1}})
			check(t, name+": files and broken lines", []int{got.stats.Files, got.stats.BrokenLines}, []int{1, 0})
		}
	}
}

// Whatever is done to the lines, read's invariants hold and nothing panics.
func TestShuffledAndCut(t *testing.T) {
	pool := [][]string{{
		typed("s", 0, "go"), answer("s", 1, "m/r", used(1, 1), use("a", "Task")), answer("s", 1, "m", used(1, 9), use("b", "Read")),
		answer("t", 1, "m/r", used(1, 5), use("b", "Read")), result("t", 2, "b", false, ""), result("s", 2, "b", true, "x"),
		with(result("s", 2, "a", false, ""), `"toolUseResult":{"usage":{`+used(2, 9)+`}}`), side("k", answer("s", 2, "m/x", used(2, 1), use("a", "Task"))),
		echo("k", answer("s", 2, "e/e", used(2, 1), said)), side("k", result("s", 3, "a", true, "")), typed("../nul", 0, "hi"),
	}, slices.Concat(header(0, "s", ""), header(0, "f", `,"forked_from_id":"s"`), header(0, "s", `,"forked_from_id":"f"`), exec(0, "a", `""`), exec(2, "b", `null`), []string{
		count(0, used(5, 1), ""), count(3, used(9, 2), used(4, 1)), record(3, "s", "r", used(4, 1)), record(0, "f", "", used(5, 1)), turn(1, `"turn_id":"x"`),
		codex(4, "compacted", `"compaction_response_id":"r"`), codex(4, "event_msg", `"type":"user_message","message":"hi"`),
	})}
	random := rand.New(rand.NewPCG(1, 2))
	dir := t.TempDir()
	for round := range 120 {
		f, lines := files{}, pool[round%2]
		for _, name := range []string{"a.jsonl", "b.jsonl", "c.jsonl"} {
			for range 14 {
				line := lines[random.IntN(len(lines))]
				if random.IntN(10) == 0 {
					line = line[:random.IntN(len(line))]
				}
				f[name] = append(f[name], line)
			}
		}
		read(t, f.write(t, dir))
	}
}

func TestImportOutlivesTheOriginals(t *testing.T) {
	src, dst := t.TempDir(), t.TempDir()
	importing := func(f files, want ingest.Imported) {
		t.Helper()
		got, _, err := ingest.Import(t.Context(), logjson.Dir(dst), []string{f.write(t, src)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		check(t, "imported", got, want)
	}
	importing(files{"a.jsonl": {answer("a", 1, "m/r", used(10, 1), said)}}, ingest.Imported{Added: 1})
	importing(files{"a.jsonl": {answer("a", 1, "m/r", used(10, 80), said)}}, ingest.Imported{Updated: 1})
	if err := os.Remove(filepath.Join(src, "a.jsonl")); err != nil {
		t.Fatal(err)
	}
	importing(files{"b.jsonl": {answer("b", 1, "m/r", used(10, 80), said), answer("b", 9, "n/n", used(2, 2), said)}}, ingest.Imported{Added: 1})
	for _, paths := range [][]string{{dst}, {src, dst}} {
		check(t, "usage", read(t, paths...).usage, map[string]tokens{"a": {Input: 10, Output: 80}, "b": {Input: 2, Output: 2}})
	}
}

func TestImportGoesOnPastAFailure(t *testing.T) {
	src := files{"a.jsonl": {answer("a", 1, "m/r", used(10, 1), said)}, "b.jsonl": {answer("b", 2, "n/n", used(2, 2), said)}}.write(t, t.TempDir())
	dst := files{"a.jsonl": {"my notes", "are here"}}.write(t, t.TempDir())
	got, _, err := ingest.Import(t.Context(), logjson.Dir(dst), []string{src}, nil)
	if err == nil || !strings.Contains(err.Error(), "a.jsonl") {
		t.Errorf("the error is %v", err)
	}
	check(t, "imported", got, ingest.Imported{Added: 1})
	notes, _ := os.ReadFile(filepath.Join(dst, "a.jsonl"))
	check(t, "the file in the way", string(notes), "my notes\nare here\n")
}

func TestDamageToOwnLogs(t *testing.T) {
	line := func(seq int64, session string, u llm.Usage) string {
		data, err := logjson.Event{Seq: seq, Time: epoch, Session: session, Kind: logjson.KindReply, Reply: &logjson.Reply{Usage: u}}.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	got := read(t, files{"s.jsonl": {
		line(2, "s", llm.Usage{Input: 1}), line(3, "", llm.Usage{Input: 2}), line(4, "s", llm.Usage{Input: -4}),
		line(5, "s", llm.Usage{Input: 8, Cost: 1e308}), line(6, "s", llm.Usage{Input: 16})[:50], line(7, "s", llm.Usage{Input: 32}),
	}}.write(t, t.TempDir()))
	check(t, "usage", got.usage, map[string]tokens{"s": {Input: 33}})
	check(t, "broken lines", got.stats.BrokenLines, 4)
}

func TestOwnLogs(t *testing.T) {
	save := func(dir string, seconds int) {
		w, err := logjson.Dir(dir).Open(t.Context(), "main")
		if err != nil {
			t.Fatal(err)
		}
		when := epoch.AddDate(0, 0, seconds)
		if err := errors.Join(w.Append(t.Context(),
			logjson.Event{Seq: 1, Time: when, Session: "main", Kind: logjson.KindStart, Start: &logjson.Start{}},
			logjson.Event{Seq: 2, Time: when, Session: "main", Kind: logjson.KindReply, Reply: &logjson.Reply{Usage: llm.Usage{Input: 1 + seconds}}},
		), w.Close()); err != nil {
			t.Fatal(err)
		}
	}
	first, backup, other := t.TempDir(), t.TempDir(), t.TempDir()
	save(first, 0)
	save(backup, 0)
	save(other, 1)
	check(t, "usage", read(t, first, backup, other).usage, map[string]tokens{"main": {Input: 1}, "main-2": {Input: 2}})
}

func TestDefaultPaths(t *testing.T) {
	home := files{".claude/projects/a": nil, ".codex/archived_sessions/a": nil, "x/projects/a": nil, "y/projects/a": nil}.write(t, t.TempDir())
	t.Chdir(home)
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": "", "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""} {
		t.Setenv(name, value)
	}
	archived := filepath.Join(home, ".codex", "archived_sessions")
	check(t, "paths", ingest.DefaultPaths(), []string{filepath.Join(home, ".claude", "projects"), archived})
	t.Setenv("CLAUDE_CONFIG_DIR", "x, y")
	check(t, "moved paths", ingest.DefaultPaths(), []string{filepath.Join("x", "projects"), filepath.Join("y", "projects"), archived})
}

func TestErrors(t *testing.T) {
	dir := files{"s.jsonl": {typed("s", 0, "hi")}}.write(t, t.TempDir())
	if _, err := ingest.Find(t.Context(), filepath.Join(dir, "typo")); err == nil || !strings.Contains(err.Error(), "typo") {
		t.Errorf("a missing path gave %v", err)
	}
	logs, err := ingest.Find(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := logs.Session(ctx, "s"); !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled reading gave %v", err)
	}
	if _, err := logs.Session(t.Context(), "other"); !errors.Is(err, logjson.ErrNotFound) {
		t.Errorf("an unknown session gave %v", err)
	}
}
