package otel

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// An operation is a span, and the measure of how long it takes.
type operation struct {
	trace.Span
	tracer *tracer
	began  time.Time
	labels []attribute.KeyValue // those of its attributes that have few values, for metrics
}

func (t *tracer) start(ctx context.Context, e logjson.Event, kind trace.SpanKind, verb attribute.KeyValue, object string, labels ...attribute.KeyValue) (context.Context, *operation) {
	op := &operation{tracer: t, began: time.Now(), labels: append(labels, verb)}
	if e.Agent != "" {
		op.labels = append(op.labels, semconv.GenAIAgentName(e.Agent))
	}
	ctx, op.Span = t.spans.Start(ctx, strings.TrimSpace(verb.Value.AsString()+" "+object), trace.WithSpanKind(kind),
		trace.WithAttributes(op.labels...), trace.WithAttributes(semconv.GenAIConversationID(e.Session)))
	return ctx, op
}

func (op *operation) label(labels ...attribute.KeyValue) {
	op.labels = append(op.labels, labels...)
	op.SetAttributes(labels...)
}

// verbose reports whether the span is to have content.
func (op *operation) verbose() bool { return op.tracer.Content && op.IsRecording() }

func (op *operation) fail(kind, text string) {
	op.label(semconv.ErrorTypeKey.String(kind))
	if !op.verbose() {
		text = kind
	}
	op.SetStatus(codes.Error, text)
}

func (op *operation) finish(ctx context.Context, duration metric.Float64Histogram) {
	duration.Record(ctx, time.Since(op.began).Seconds(), metric.WithAttributes(op.labels...))
	op.End()
}

func (t *tracer) run(ctx context.Context, e logjson.Event) (context.Context, func(logjson.Event)) {
	ctx, op := t.start(ctx, e, trace.SpanKindInternal, semconv.GenAIOperationNameInvokeAgent, e.Agent)
	for _, name := range t.Meta {
		if value, ok := e.Start.Meta[name]; ok {
			op.SetAttributes(attribute.String("hardy.meta."+name, value))
		}
	}
	return ctx, func(e logjson.Event) {
		if end := e.End; end != nil {
			op.label(statusKey.String(string(end.Status)))
			if end.Status == logjson.Failed || end.Status == logjson.Canceled {
				op.fail(string(end.Status), end.Error)
			}
		}
		op.finish(ctx, t.runTime)
	}
}

func (t *tracer) call(ctx context.Context, e logjson.Event) (context.Context, func(logjson.Event)) {
	// A call that is invalid may have any name that a model can think of.
	call, known := e.Call, e.Call.Name
	if e.Result != nil && e.Result.Outcome == logjson.OutcomeInvalid {
		known = ""
	}
	ctx, op := t.start(ctx, e, trace.SpanKindInternal, semconv.GenAIOperationNameExecuteTool, known)
	op.SetAttributes(semconv.GenAIToolName(call.Name), semconv.GenAIToolCallID(call.ID), semconv.GenAIToolType("function"))
	if known != "" {
		op.label(semconv.GenAIToolName(known))
	}
	if op.verbose() && call.Arguments != nil {
		op.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(string(call.Arguments)))
	}
	return ctx, func(e logjson.Event) {
		defer op.finish(ctx, t.toolTime)
		res := e.Result
		if res == nil {
			op.label(statusKey.String(string(logjson.Waiting)))
			return
		}
		if res.Stage > 0 {
			op.SetAttributes(stageKey.Int(res.Stage))
		}
		if res.Error {
			op.fail(cmp.Or(string(res.Outcome), "tool_error"), res.Text)
		}
		if op.verbose() {
			op.SetAttributes(semconv.GenAIToolCallResultKey.String(res.Text))
		}
	}
}

// A chat is a model call. Its attempts come one at a time.
type chat struct {
	*operation
	usage llm.Usage // of them all
}

type chatKey struct{}

func (t *tracer) chat(ctx context.Context, e logjson.Event) (context.Context, func(logjson.Event)) {
	provider, model := splitModel(e.Config.Model)
	ctx, op := t.start(ctx, e, trace.SpanKindClient, semconv.GenAIOperationNameChat, model, provider, semconv.GenAIRequestModel(model))
	if req := agent.RequestFrom(ctx); req != nil {
		if req.MaxOutput > 0 {
			op.SetAttributes(semconv.GenAIRequestMaxTokens(req.MaxOutput))
		}
		if req.Temperature != nil {
			op.SetAttributes(semconv.GenAIRequestTemperature(*req.Temperature))
		}
		if op.verbose() {
			op.SetAttributes(inputOf(req)...)
		}
	}
	c := &chat{operation: op}
	return context.WithValue(ctx, chatKey{}, c), func(e logjson.Event) {
		defer op.finish(ctx, t.modelTime)
		switch reply := e.Reply; {
		case reply == nil:
		case e.Kind == logjson.KindFailure: // counted already
			op.fail(errorType(ctx, reply), reply.Error)
		default:
			provider, model := splitModel(reply.Model)
			op.label(provider, semconv.GenAIResponseModel(model))
			op.SetAttributes(semconv.GenAIResponseFinishReasons(finishReason(reply)))
			if op.verbose() && reply.Message != nil {
				op.SetAttributes(outputOf(reply))
			}
			c.spend(ctx, reply.Usage, op.labels)
		}
		if e.Reply != nil && e.Reply.Purpose != "" {
			op.SetAttributes(purposeKey.String(e.Reply.Purpose))
		}
		op.SetAttributes(usageOf(c.usage)...)
	}
}

// failure notes a failed attempt on the span of its model call.
func (t *tracer) failure(ctx context.Context, reply *logjson.Reply) {
	c, ok := ctx.Value(chatKey{}).(*chat)
	if !ok {
		return
	}
	provider, model := splitModel(reply.Model)
	attrs := []attribute.KeyValue{provider, semconv.GenAIResponseModel(model), semconv.ErrorTypeKey.String(errorType(ctx, reply))}
	labels := slices.Concat(c.labels, attrs)
	t.failures.Add(ctx, 1, metric.WithAttributes(labels...))
	c.spend(ctx, reply.Usage, labels)

	attrs = append(attrs, waitKey.Float64(reply.RetryAfter.Seconds()))
	if c.verbose() {
		attrs = append(attrs, semconv.ExceptionMessage(reply.Error))
	}
	c.AddEvent("hardy.failed_attempt", trace.WithAttributes(attrs...))
}

func (c *chat) spend(ctx context.Context, u llm.Usage, labels []attribute.KeyValue) {
	if u.Total() == 0 {
		return
	}
	c.usage = c.usage.Add(u)
	t, with := c.tracer, metric.WithAttributes(labels...)
	t.tokens.Record(ctx, int64(u.Prompt()), with, metric.WithAttributes(semconv.GenAITokenTypeInput))
	t.tokens.Record(ctx, int64(u.Output), with, metric.WithAttributes(semconv.GenAITokenTypeOutput))
	if u.Priced {
		t.cost.Add(ctx, u.Cost, with)
	}
}

func usageOf(u llm.Usage) []attribute.KeyValue {
	if u.Total() == 0 {
		return nil
	}
	attrs := []attribute.KeyValue{
		semconv.GenAIUsageInputTokens(u.Prompt()),
		semconv.GenAIUsageOutputTokens(u.Output),
		semconv.GenAIUsageCacheReadInputTokens(u.CacheRead),
		semconv.GenAIUsageCacheCreationInputTokens(u.CacheWrite),
		semconv.GenAIUsageReasoningOutputTokens(u.Reasoning),
		estimatedKey.Bool(u.Estimated),
	}
	if u.Priced {
		attrs = append(attrs, costKey.Float64(u.Cost))
	}
	return attrs
}

func errorType(ctx context.Context, reply *logjson.Reply) string {
	if ctx.Err() != nil {
		return string(logjson.Canceled)
	}
	return cmp.Or(strings.ReplaceAll(string(reply.ErrorKind), " ", "_"), semconv.ErrorTypeOther.Value.AsString())
}

// splitModel splits "provider/name", and spells the provider as the conventions do.
func splitModel(s string) (provider attribute.KeyValue, model string) {
	name, model, ok := strings.Cut(s, "/")
	if !ok {
		name, model = "", s
	}
	switch name {
	case "gemini":
		return semconv.GenAIProviderNameGCPGemini, model
	case "xai":
		return semconv.GenAIProviderNameXAI, model
	case "mistral":
		return semconv.GenAIProviderNameMistralAI, model
	}
	return semconv.GenAIProviderNameKey.String(cmp.Or(name, "unknown")), model
}
