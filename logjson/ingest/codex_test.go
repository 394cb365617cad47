package ingest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hardy/hardy/logjson"
)

func codex(seconds float64, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":%q,"payload":{%s}}`, at(seconds), kind, payload)
}

func header(seconds float64, id, members string) []string {
	return []string{
		codex(seconds, "session_meta", fmt.Sprintf(`"id":%q,"timestamp":%q,"cwd":"/src/app"%s`, id, at(seconds), members)),
		codex(seconds, "turn_context", `"model":"gpt-5.4"`),
	}
}

func count(seconds float64, total, last string) string {
	info := `"total_token_usage":{` + total + `}`
	if last != "" {
		info += `,"last_token_usage":{` + last + `}`
	}
	return codex(seconds, "event_msg", `"type":"token_count","info":{`+info+`}`)
}

func record(seconds float64, thread, id, usage string) string {
	return codex(seconds, "token_usage_record", fmt.Sprintf(`"thread_id":%q,"response_id":%q,"usage":{%s}`, thread, id, usage))
}

func turn(seconds float64, members string) string {
	return codex(seconds, "event_msg", `"type":"task_started",`+members)
}

func exec(seconds float64, id, output string) []string {
	return []string{
		codex(seconds, "response_item", fmt.Sprintf(`"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"ls\"}","call_id":%q`, id)),
		codex(seconds, "response_item", fmt.Sprintf(`"type":"function_call_output","call_id":%q,"output":%s`, id, output)),
	}
}

func ordinals(lines []string) []string {
	for i := range lines {
		lines[i] = with(lines[i], fmt.Sprintf(`"ordinal":%d`, i))
	}
	return lines
}

func TestForkThatCannotBeCut(t *testing.T) {
	got := read(t, files{"r.jsonl": append(header(60, "f", `,"forked_from_id":"p"`), count(65, used(300, 30), ""))}.write(t, t.TempDir()))
	check(t, "usage", got.usage, map[string]tokens{"f": {Input: 300, Output: 30}})
	check(t, "orphans", got.stats.Orphans, 1)
}

func TestCodex(t *testing.T) {
	type lines = []string
	past := func(seconds float64) lines {
		return slices.Concat(lines{turn(seconds, `"turn_id":"a"`)}, exec(seconds, "c1", `"ok"`), lines{
			count(seconds, used(100, 10), used(100, 10)),
			turn(seconds, `"turn_id":"b"`),
			count(seconds, used(300, 30), used(200, 20)),
		})
	}
	const spawned = `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"p","agent_role":"explorer"}}}`
	own := count(70, used(350, 35), used(50, 5))
	onlyOwn := map[string]tokens{"f": {Input: 50, Output: 5}}
	started := func(seconds int64) string { return fmt.Sprintf(`"started_at":%d`, epoch.Unix()+seconds) }

	testTraps(t, []trap{{
		name: "totals repeat, lack their last, are estimates and reset",
		files: files{"r.jsonl": append(header(0, "s", ""),
			codex(1, "event_msg", `"type":"token_count","info":null`),
			count(2, used(100, 10), used(100, 10)),
			count(3, used(100, 10), used(100, 10)),
			count(4, used(250, 15), ""),
			count(5, used(250, 15), used(0, 0)+`,"total_tokens":9000`),
			count(6, used(0, 0)+`,"total_tokens":272000`, ""),
			count(7, used(100, 10), used(100, 10)),
			count(8, used(40, 4), ""),
		)},
		usage: map[string]tokens{"s": {Input: 390, Output: 29}},
	}, {
		name: "input includes the cache, and output the reasoning",
		files: files{"r.jsonl": append(header(0, "s", ""),
			count(1, used(1000, 50)+`,"cached_input_tokens":600,"cache_write_input_tokens":100,"reasoning_output_tokens":30`, ""))},
		usage: map[string]tokens{"s": {300, 600, 100, 50}},
	}, {
		name: "forks replay their ancestors",
		files: files{
			"3.jsonl": slices.Concat(header(0, "p", ""), past(5)),
			"2.jsonl": slices.Concat(header(60, "f", `,"forked_from_id":"p"`), past(65), lines{own}),
			"1.jsonl": slices.Concat(header(90, "g", `,"forked_from_id":"f"`), past(95), lines{own, count(99, used(351, 36), used(1, 1))}),
			"4.jsonl": slices.Concat(header(60, "twin", `,"forked_from_id":"p"`), past(65), lines{own}),
			"5.jsonl": slices.Concat(header(0, "stranger", ""), lines{count(5, used(100, 10), used(100, 10))}),
		},
		usage: map[string]tokens{"p": {Input: 300, Output: 30}, "f": {Input: 50, Output: 5}, "g": {Input: 1, Output: 1}, "twin": {Input: 50, Output: 5}, "stranger": {Input: 100, Output: 10}},
		tools: map[string]calls{"exec_command": {1, 0}},
	}, {
		name: "an early fork names its origin only by replaying its header",
		files: files{
			"2.jsonl": slices.Concat(header(0, "p", ""), past(5)),
			"1.jsonl": slices.Concat(header(60, "f", "")[:1], header(60, "p", ""), past(60), lines{own}),
		},
		usage: map[string]tokens{"p": {Input: 300, Output: 30}, "f": {Input: 50, Output: 5}},
		tools: map[string]calls{"exec_command": {1, 0}},
		more:  func(t *testing.T, got *tally) { check(t, "orphans", got.stats.Orphans, 0) },
	}, {
		name:  "without the parent, by ordinal",
		files: files{"r.jsonl": ordinals(slices.Concat(header(60, "f", spawned+`,"subagent_history_start_ordinal":8`), past(65), lines{own}))},
		usage: onlyOwn,
		more: func(t *testing.T, got *tally) {
			e := got.sessions["f"][0]
			check(t, "parent and name", lines{e.Parent, e.Agent}, lines{"p", "explorer"})
		},
	}, {
		name: "without the parent, by the date of each turn",
		files: files{"r.jsonl": append(header(60, "f", spawned),
			turn(63, started(0)), count(63, used(300, 30), used(300, 30)), turn(64, started(64)), count(65, used(300, 30), used(300, 30)), own, turn(80, started(80)))},
		usage: onlyOwn,
	}, {
		name: "without the parent, by the opening burst",
		files: files{"r.jsonl": slices.Concat(header(60, "f", spawned), past(60.01),
			lines{turn(64, `"turn_id":"c"`), own, turn(80, `"turn_id":"d"`)})},
		usage: onlyOwn,
	}, {
		name: "without the parent, by the owner of each record",
		files: files{"r.jsonl": append(header(60, "f", `,"forked_from_id":"p"`),
			record(63, "p", "r1", used(300, 30)), count(63, used(300, 30), used(300, 30)), record(70, "f", "r2", used(50, 5)), own)},
		usage: onlyOwn,
	}, {
		name: "a sub-agent that replays nothing",
		files: files{"r.jsonl": append(header(60, "f", spawned),
			turn(60, `"turn_id":"a"`), count(65, used(20, 2), used(20, 2)), turn(70, started(70)), count(75, used(50, 5), used(30, 3)))},
		usage: onlyOwn,
	}, {
		name: "records and counts mix",
		files: files{"r.jsonl": append(header(0, "s", ""),
			count(1, used(100, 10), used(100, 10)),
			record(2, "s", "r2", used(200, 20)), count(2, used(300, 30), used(200, 20)),
			count(3, used(700, 70), used(400, 40)), record(3, "s", "r3", used(400, 40)), record(3, "s", "r3", used(400, 40)),
			record(4, "s", "r4", used(800, 80)),
			codex(4, "compacted", `"compaction_response_id":"r4","replacement_history":[{"type":"function_call","name":"shell","call_id":"x"}]`),
			record(5, "s", "r5", used(100, 10)),
		)},
		usage: map[string]tokens{"s": {Input: 1600, Output: 160}},
		more: func(t *testing.T, got *tally) {
			check(t, "kinds", got.kinds, map[logjson.Kind]int{"start": 1, "reply": 4, "aside": 1, "compaction": 1})
		},
	}, {
		name: "an archived copy, and a reverted thread",
		files: files{
			"sessions/rollout-s.jsonl":          slices.Concat(header(0, "s", ""), past(5), lines{own}),
			"archived_sessions/rollout-s.jsonl": slices.Concat(header(0, "s", ""), past(5)),
			"sessions/rollout-s_2.jsonl":        slices.Concat(header(90, "s", ""), past(90), exec(95, "c2", `"Exit code: 1"`), lines{count(95, used(307, 31), used(7, 1))}),
		},
		usage: map[string]tokens{"s": {Input: 357, Output: 36}},
		tools: map[string]calls{"exec_command": {2, 1}},
	}, {
		name: "errors have no common flag",
		files: files{"r.jsonl": slices.Concat(header(0, "s", ""),
			exec(1, "a", `"Wall time: 1\nProcess exited with code 2\nOutput:\n"`),
			exec(1, "b", `"Process exited with code 0\nOutput:\nProcess exited with code 1"`),
			exec(1, "c", `"{\"output\":\"\",\"metadata\":{\"exit_code\":127}}"`),
			exec(1, "d", `[{"type":"input_text","text":"Exit code: 1\nOutput:\n"}]`),
			exec(1, "e", `{"content":"no","success":false}`),
			exec(1, "f", `"Process running with session ID 7\nOutput:\n"`),
			lines{
				codex(2, "event_msg", `"type":"exec_command_end","call_id":"f","exit_code":101,"status":"completed"`),
				codex(3, "response_item", `"type":"custom_tool_call","name":"apply_patch","call_id":"g","input":"*** Begin Patch"`),
				codex(3, "response_item", `"type":"custom_tool_call_output","call_id":"g","output":"apply_patch verification failed: no"`),
				codex(4, "response_item", `"type":"local_shell_call","call_id":"h","action":{"command":["ls"]}`),
				codex(4, "response_item", `"type":"web_search_call","action":{"query":"go"}`),
				codex(4, "response_item", `"type":"function_call","name":"cut","call_id":"i","arguments":"{\"a\":"`),
				codex(5, "event_msg", `"type":"turn_aborted"`),
			})},
		tools: map[string]calls{"exec_command": {6, 5}, "apply_patch": {1, 1}, "local_shell": {1, 0}, "web_search": {1, 0}, "cut": {1, 0}},
	}, {
		name: "the earliest logs have no envelope and no model",
		files: files{"old.jsonl": {
			`{"id":"s","timestamp":"` + at(0) + `","instructions":null}`,
			`{"record_type":"state"}`,
			`{"type":"message","role":"user","content":[{"type":"input_text","text":"<environment_context>\n</environment_context>"}]}`,
			`{"type":"message","role":"user","content":[{"type":"input_text","text":"list"}]}`,
			`{"type":"function_call","id":"fc","name":"shell","arguments":"{}","call_id":"c"}`,
			`{"type":"function_call_output","call_id":"c","output":"{\"metadata\":{\"exit_code\":1}}"}`,
		}},
		tools: map[string]calls{"shell": {1, 1}},
		more:  func(t *testing.T, got *tally) { check(t, "prompts", got.prompts, map[string]int{"s": 1}) },
	}, {
		name: "a prompt is logged twice",
		files: files{"r.jsonl": append(header(0, "s", ""),
			codex(1, "response_item", `"type":"message","role":"user","content":[{"type":"input_text","text":"hi"}]`),
			codex(1, "event_msg", `"type":"user_message","message":"hi"`),
			codex(2, "response_item", `"type":"message","role":"assistant","content":[{"type":"output_text","text":"yes"}]`),
			codex(3, "event_msg", `"type":"user_message","message":"hi"`),
			codex(3, "response_item", `"type":"message","role":"user","content":[{"type":"input_text","text":"hi"}]`),
		)},
		more: func(t *testing.T, got *tally) { check(t, "prompts", got.prompts, map[string]int{"s": 2}) },
	}, {
		name: "models, tiers and long prompts",
		files: files{"r.jsonl": {
			header(0, "s", "")[0],
			count(1, used(1, 0), ""),
			codex(2, "turn_context", `"model":"codex-auto-review"`),
			count(2, used(2, 0), ""),
			codex(3, "turn_context", `"model":"gpt-5.4"`),
			count(3, used(300002, 0), ""),
			codex(4, "event_msg", `"type":"thread_settings_applied","thread_settings":{"service_tier":"fast"}`),
			codex(4, "event_msg", `"type":"thread_settings_applied","thread_settings":{}`),
			count(4, used(301002, 0), ""),
			codex(5, "event_msg", `"type":"thread_settings_applied","thread_settings":{"service_tier":"default"}`),
			count(5, used(302002, 0), ""),
		}},
		usage: map[string]tokens{"s": {Input: 302002}},
		more: func(t *testing.T, got *tally) {
			check(t, "cost", got.cost, (300000*5+1000*5+1000*2.5)/1e6)
			check(t, "priced", []bool{got.models["unknown"].Priced, got.models["codex-auto-review"].Priced}, []bool{false, false})
		},
	}})
}
