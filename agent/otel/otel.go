// Package otel reports runs, model calls and tool calls to OpenTelemetry, as
// spans and metrics with the names of its GenAI conventions, version 1.41.
//
// It uses only OpenTelemetry's API. The program sets up the SDK and an exporter.
package otel

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/hardy/hardy/logjson"
)

const scope = "github.com/hardy/hardy/agent/otel"

// Options say where to report, and how much. A nil *Options is the zero value.
type Options struct {
	TracerProvider trace.TracerProvider // the default is the global one
	MeterProvider  metric.MeterProvider // likewise

	// Content puts in the spans what is otherwise left out because it may be
	// private: instructions, messages, the arguments and results of calls, and
	// the text of errors. The data of files is never put in.
	Content bool

	// Meta names the entries of a session's metadata, such as a tenant, that
	// the span of each run has, as hardy.meta.NAME.
	Meta []string
}

// Trace returns a value for [agent.Runner.Trace], which many Runners may share.
// The context of a model or a tool carries its span, so the spans that it makes
// itself are nested there.
func Trace(opts *Options) func(context.Context, logjson.Event) (context.Context, func(logjson.Event)) {
	t := new(tracer)
	if opts != nil {
		t.Options = *opts
	}
	if t.TracerProvider == nil {
		t.TracerProvider = otel.GetTracerProvider()
	}
	if t.MeterProvider == nil {
		t.MeterProvider = otel.GetMeterProvider()
	}
	t.spans = t.TracerProvider.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL))
	if err := t.instrument(t.MeterProvider.Meter(scope, metric.WithSchemaURL(semconv.SchemaURL))); err != nil {
		otel.Handle(err) // telemetry must not stop the work
		_ = t.instrument(noop.Meter{})
	}
	return t.begin
}

type tracer struct {
	Options
	spans trace.Tracer

	tokens                       metric.Int64Histogram
	modelTime, toolTime, runTime metric.Float64Histogram
	cost                         metric.Float64Counter
	failures                     metric.Int64Counter
}

func (t *tracer) instrument(m metric.Meter) error {
	seconds := func(name, description string) (metric.Float64Histogram, error) {
		return m.Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(description), buckets(0.01, 2, 17))
	}
	var errs [6]error
	t.tokens, errs[0] = m.Int64Histogram("gen_ai.client.token.usage", metric.WithUnit("{token}"),
		metric.WithDescription("Tokens used by an attempt at a model call."), buckets(1, 4, 14))
	t.modelTime, errs[1] = seconds("gen_ai.client.operation.duration", "Duration of a model call, with its retries.")
	t.toolTime, errs[2] = seconds("gen_ai.execute_tool.duration", "Duration of a tool call.")
	t.runTime, errs[3] = seconds("gen_ai.invoke_agent.duration", "Duration of a run.")
	t.cost, errs[4] = m.Float64Counter("hardy.cost", metric.WithUnit("{USD}"),
		metric.WithDescription("Cost of the model calls that have a price."))
	t.failures, errs[5] = m.Int64Counter("hardy.failed_attempts", metric.WithUnit("{attempt}"),
		metric.WithDescription("Attempts at a model call that failed, retried or not."))
	return errors.Join(errs[:]...)
}

// buckets returns n boundaries, each factor times the one before.
func buckets(first, factor float64, n int) metric.HistogramOption {
	bounds := []float64{first}
	for len(bounds) < n {
		bounds = append(bounds, bounds[len(bounds)-1]*factor)
	}
	return metric.WithExplicitBucketBoundaries(bounds...)
}

func (t *tracer) begin(ctx context.Context, e logjson.Event) (context.Context, func(logjson.Event)) {
	switch {
	case e.Start != nil:
		return t.run(ctx, e)
	case e.Config != nil:
		return t.chat(ctx, e)
	case e.Call != nil:
		return t.call(ctx, e)
	case e.Result != nil: // of a call that was not run
		e.Call = &logjson.Call{ID: e.Result.CallID, Name: e.Result.Name}
		return t.call(ctx, e)
	case e.Reply != nil:
		t.failure(ctx, e.Reply)
	}
	return ctx, func(logjson.Event) {}
}

// Attributes for which the conventions have no name.
const (
	statusKey    = attribute.Key("hardy.status")
	purposeKey   = attribute.Key("hardy.purpose")
	stageKey     = attribute.Key("hardy.parse.stage")
	costKey      = attribute.Key("hardy.usage.cost")
	estimatedKey = attribute.Key("hardy.usage.estimated")
	waitKey      = attribute.Key("hardy.retry_after")
)
