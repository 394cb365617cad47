// Package otel_test tests agent/otel against OpenTelemetry's SDK.
package otel_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/otel"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/tool"
)

type named struct {
	llm.Model
	provider, name string
}

func (n named) Info() llm.Info {
	return llm.Info{Provider: n.provider, Name: n.name, Price: &llm.Price{Input: 1e6, Output: 1e6}} // a dollar a token
}

func script(provider, name string, turns ...llmtest.Turn) llm.Model {
	for i, turn := range turns {
		turns[i] = func(req *llm.Request) (*llm.Response, error) {
			resp, err := turn(req)
			if err == nil {
				resp.Usage = llm.Usage{Input: 10, CacheRead: 90, Output: 5}
			}
			return resp, err
		}
	}
	return named{llmtest.Script(turns...), provider, name}
}

type telemetry struct {
	*tracetest.SpanRecorder
	reader *sdkmetric.ManualReader
}

func observe(ctx context.Context, t *testing.T, a *agent.Agent, opts otel.Options, input ...llm.Part) (telemetry, error) {
	tm := telemetry{tracetest.NewSpanRecorder(), sdkmetric.NewManualReader()}
	opts.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(tm))
	opts.MeterProvider = sdkmetric.NewMeterProvider(sdkmetric.WithReader(tm.reader))
	runner := &agent.Runner{Agent: a, Trace: otel.Trace(&opts)}
	s, err := runner.Open(ctx, "s1", &agent.Options{Meta: map[string]string{"tenant": "acme", "token": "SECRET"}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	_, err = s.Run(ctx, input...)
	equal(t, "spans left open", len(tm.Started())-len(tm.Ended()), 0)
	return tm, err
}

// tree returns the spans under parent, indented, with their error types.
func (tm telemetry) tree(parent trace.SpanID, indent string) (lines []string) {
	for _, s := range tm.Started() {
		if s.Parent().SpanID() == parent {
			line := indent + s.Name()
			if s.Status().Code == codes.Error {
				line += " !" + attrs(s.Attributes())["error.type"]
			}
			lines = append(append(lines, line), tm.tree(s.SpanContext().SpanID(), indent+"  ")...)
		}
	}
	return lines
}

func (tm telemetry) span(t *testing.T, name string) sdktrace.ReadOnlySpan {
	for _, s := range tm.Started() {
		if s.Name() == name {
			return s
		}
	}
	t.Fatalf("no span %q", name)
	return nil
}

// totals sums each metric, or counts it if it is a duration, by one label.
func (tm telemetry) totals(t *testing.T, by attribute.Key) map[string]float64 {
	var data metricdata.ResourceMetrics
	if err := tm.reader.Collect(t.Context(), &data); err != nil {
		t.Fatal(err)
	}
	totals := map[string]float64{}
	for _, m := range data.ScopeMetrics[0].Metrics {
		add := func(set attribute.Set, n float64) {
			label, _ := set.Value(by)
			totals[strings.TrimSpace(m.Name+" "+label.AsString())] += n
		}
		switch d := m.Data.(type) {
		case metricdata.Histogram[int64]:
			for _, p := range d.DataPoints {
				add(p.Attributes, float64(p.Sum))
			}
		case metricdata.Histogram[float64]:
			for _, p := range d.DataPoints {
				add(p.Attributes, float64(p.Count))
			}
		case metricdata.Sum[int64]:
			for _, p := range d.DataPoints {
				add(p.Attributes, float64(p.Value))
			}
		case metricdata.Sum[float64]:
			for _, p := range d.DataPoints {
				add(p.Attributes, p.Value)
			}
		}
	}
	return totals
}

func attrs(list []attribute.KeyValue) map[string]string {
	m := map[string]string{}
	for _, kv := range list {
		m[string(kv.Key)] = fmt.Sprint(kv.Value.AsInterface())
	}
	return m
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type query struct {
	Text string `json:"text"`
}

// busy runs an agent that meets a rate limit, delegates, and makes two bad calls.
func busy(t *testing.T, opts otel.Options) telemetry {
	search := tool.New("search", "Search.", func(ctx context.Context, q query) (string, error) {
		_, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("db").Start(ctx, "SELECT")
		span.End()
		return "found " + q.Text, nil
	})
	broken := tool.New("broken", "Fail.", func(context.Context, struct{}) (string, error) { return "", errors.New("SECRET fault") })
	helper := &agent.Agent{Name: "helper", Tools: []tool.Tool{search}, Model: script("openai", "small",
		llmtest.Reply(llmtest.Call("search", `{"text":"SECRET"}`)), llmtest.Say("SECRET finding"))}
	model := script("gemini", "big",
		llmtest.Fail(&llm.Error{Kind: llm.RateLimit, Message: "SECRET", RetryAfter: time.Millisecond, Usage: llm.Usage{Input: 7, Cost: 7, Priced: true}}),
		llmtest.Reply(llmtest.Call("helper", `{"task":"SECRET"}`), llmtest.Call("broken", `{}`), llmtest.Call("invented", `{}`)),
		llmtest.Say("SECRET answer"))
	tm, err := observe(t.Context(), t, &agent.Agent{
		Name: "main", Instructions: "SECRET rules", Options: llm.Options{MaxOutput: 500},
		Model: llm.Retry{Model: model, Delay: time.Millisecond}, Tools: []tool.Tool{helper.Tool(), broken},
	}, opts, llm.Text("SECRET question"), llm.Part{File: &llm.File{MediaType: "image/png", Data: []byte("pixels")}},
		llm.Part{File: &llm.File{MediaType: "application/pdf", Data: []byte("pages")}})
	if err != nil {
		t.Fatal(err)
	}
	return tm
}

func TestSpansNest(t *testing.T) {
	tm := busy(t, otel.Options{Meta: []string{"tenant"}})
	equal(t, "tree", tm.tree(trace.SpanID{}, ""), []string{
		"invoke_agent main",
		"  chat big",
		"  execute_tool helper",
		"    invoke_agent helper",
		"      chat small",
		"      execute_tool search",
		"        SELECT",
		"      chat small",
		"  execute_tool broken !tool_error",
		"  execute_tool !invalid",
		"  chat big",
	})
	equal(t, "run", attrs(tm.span(t, "invoke_agent main").Attributes()), map[string]string{
		"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "main", "gen_ai.conversation.id": "s1",
		"hardy.meta.tenant": "acme", "hardy.status": "done",
	})
	chat := tm.span(t, "chat big")
	equal(t, "kind", chat.SpanKind(), trace.SpanKindClient)
	equal(t, "chat", attrs(chat.Attributes()), map[string]string{
		"gen_ai.operation.name": "chat", "gen_ai.agent.name": "main", "gen_ai.conversation.id": "s1",
		"gen_ai.provider.name": "gcp.gemini", "gen_ai.request.model": "big", "gen_ai.response.model": "big",
		"gen_ai.request.max_tokens": "500", "gen_ai.response.finish_reasons": "[tool_call]",
		"gen_ai.usage.input_tokens": "107", "gen_ai.usage.output_tokens": "5", "gen_ai.usage.reasoning.output_tokens": "0",
		"gen_ai.usage.cache_read.input_tokens": "90", "gen_ai.usage.cache_creation.input_tokens": "0",
		"hardy.usage.cost": "112", "hardy.usage.estimated": "false",
	})
	if events := chat.Events(); len(events) != 1 || attrs(events[0].Attributes)["error.type"] != "rate_limit" {
		t.Errorf("the failed attempt is shown as %v", events)
	}
}

func TestMetrics(t *testing.T) {
	tm := busy(t, otel.Options{})
	equal(t, "totals", tm.totals(t, "gen_ai.token.type"), map[string]float64{
		"gen_ai.client.token.usage input": 407, "gen_ai.client.token.usage output": 20, "hardy.cost": 427, "hardy.failed_attempts": 1,
		"gen_ai.client.operation.duration": 4, "gen_ai.execute_tool.duration": 4, "gen_ai.invoke_agent.duration": 2,
	})
	for _, key := range []attribute.Key{"gen_ai.conversation.id", "gen_ai.tool.call.id", "gen_ai.tool.name"} {
		for name := range tm.totals(t, key) {
			if _, label, ok := strings.Cut(name, " "); ok && (key != "gen_ai.tool.name" || label == "invented") {
				t.Errorf("a metric has a label with no bound on its values: %s", name)
			}
		}
	}
}

func TestContentIsOffByDefault(t *testing.T) {
	for _, s := range busy(t, otel.Options{}).Ended() {
		all := fmt.Sprint(s.Name(), attrs(s.Attributes()), s.Status())
		for _, e := range s.Events() {
			all += fmt.Sprint(attrs(e.Attributes))
		}
		if strings.Contains(all, "SECRET") {
			t.Errorf("content in %s", all)
		}
	}
}

func TestContent(t *testing.T) {
	tm := busy(t, otel.Options{Content: true})
	chat, search := attrs(tm.span(t, "chat big").Attributes()), attrs(tm.span(t, "execute_tool search").Attributes())
	equal(t, "instructions", chat["gen_ai.system_instructions"], `[{"type":"text","content":"SECRET rules"}]`)
	equal(t, "input", chat["gen_ai.input.messages"], `[{"role":"user","parts":[{"type":"text","content":"SECRET question"},`+
		`{"type":"blob","content":"","modality":"image","mime_type":"image/png"},`+
		`{"type":"blob","content":"","modality":"document","mime_type":"application/pdf"}]}]`)
	var output []struct {
		Finish string `json:"finish_reason"`
		Parts  []struct {
			Type, Name string
			Arguments  map[string]string
		}
	}
	if err := json.Unmarshal([]byte(chat["gen_ai.output.messages"]), &output); err != nil {
		t.Fatal(err)
	}
	equal(t, "output", fmt.Sprint(output[0].Finish, output[0].Parts[0]), "tool_call{tool_call helper map[task:SECRET]}")
	equal(t, "arguments", search["gen_ai.tool.call.arguments"], `{"text":"SECRET"}`)
	equal(t, "result", search["gen_ai.tool.call.result"], "found SECRET")
	if got := tm.span(t, "execute_tool broken").Status().Description; !strings.Contains(got, "SECRET fault") {
		t.Errorf("the error is %q", got)
	}
}

func TestFailedRun(t *testing.T) {
	fail := llmtest.Fail(&llm.Error{Kind: llm.Transient, Usage: llm.Usage{Input: 3}})
	model := llm.Retry{Model: script("x", "m", fail, fail), Attempts: 2, Delay: time.Millisecond}
	tm, err := observe(t.Context(), t, &agent.Agent{Model: model}, otel.Options{}, llm.Text("hi"))
	equal(t, "error", llm.KindOf(err), llm.Transient)
	equal(t, "tree", tm.tree(trace.SpanID{}, ""), []string{"invoke_agent !failed", "  chat m !transient"})
	totals := tm.totals(t, "gen_ai.token.type")
	equal(t, "attempts and tokens", []float64{totals["hardy.failed_attempts"], totals["gen_ai.client.token.usage input"]}, []float64{2, 6})
}

func TestFallbackNamesWhoAnswered(t *testing.T) {
	model := llm.Fallback{
		script("openai", "first", llmtest.Fail(&llm.Error{Kind: llm.Quota})),
		script("openrouter", "vendor/second", llmtest.Say("ok")),
	}
	tm, err := observe(t.Context(), t, &agent.Agent{Model: model}, otel.Options{}, llm.Text("hi"))
	if err != nil {
		t.Fatal(err)
	}
	chat := attrs(tm.span(t, "chat first").Attributes())
	equal(t, "who answered", chat["gen_ai.provider.name"]+" "+chat["gen_ai.response.model"], "openrouter vendor/second")
	totals := tm.totals(t, "gen_ai.provider.name")
	equal(t, "by provider", []float64{totals["hardy.failed_attempts openai"], totals["hardy.cost openrouter"]}, []float64{1, 105})
}

func TestPauseIsNoErrorAndCancelIs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := tool.New("stop", "Stop.", func(ctx context.Context, _ struct{}) (string, error) {
		cancel()
		return "", ctx.Err()
	})
	for _, c := range []struct {
		tool      tool.Tool
		arguments string
		want      []string
	}{
		{tool.AskUser(), `{"question":"Who?"}`, []string{"invoke_agent", "  chat m", "  execute_tool ask_user"}},
		{stop, `{}`, []string{"invoke_agent !canceled", "  chat m", "  execute_tool stop !tool_error"}},
	} {
		model := script("x", "m", llmtest.Reply(llmtest.Call(c.tool.Spec().Name, c.arguments)))
		tm, _ := observe(ctx, t, &agent.Agent{Model: model, Tools: []tool.Tool{c.tool}}, otel.Options{}, llm.Text("hi"))
		equal(t, "tree", tm.tree(trace.SpanID{}, ""), c.want)
	}
}
