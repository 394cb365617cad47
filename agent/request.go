package agent

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// request brings the log up to date with all that the model is about to be
// sent, and returns the request that the log then describes.
func (r *run) request(ctx context.Context) (*llm.Request, error) {
	if err := r.deliver(ctx); err != nil {
		return nil, err
	}
	st := &r.state
	if most := limit(r.runner.MaxSteps, 100); st.turn >= most {
		return nil, &StepLimitError{Steps: most}
	}
	if err := r.notify(ctx); err != nil {
		return nil, err
	}
	if err := r.configure(ctx); err != nil {
		return nil, err
	}
	req := &llm.Request{
		System:   st.config.System,
		Messages: slices.Clip(st.history.messages),
		Tools:    st.config.Tools,
		Options:  r.agent().Options,
		Schema:   r.schema,
		Session:  r.id,
		Cache:    &r.cache,
	}
	if len(req.Tools) == 0 || st.replied && req.ToolChoice != llm.NoTool {
		req.ToolChoice = ""
	}
	return req, nil
}

// deliver moves the queued messages into the history.
func (r *run) deliver(ctx context.Context) error {
	var events []logjson.Event
	r.mu.Lock()
	for _, m := range r.state.queue {
		events = append(events, logjson.Event{Kind: logjson.KindMessage, Message: m})
	}
	// A session keeps the mode that it began in, though the default may change.
	if name := r.modeName(); name != r.state.mode {
		_ = r.log(ctx, logjson.Event{Kind: logjson.KindMode, Mode: name}) // record reports it
	}
	r.mu.Unlock()
	return r.record(ctx, events...)
}

// notify adds what the loop and the extensions have to tell the model.
func (r *run) notify(ctx context.Context) error {
	warning, err := r.state.repeats.check(limit(r.runner.MaxRepeats, defaultRepeats))
	if err == nil {
		err = r.notice(ctx, warning)
	}
	if err != nil {
		return err
	}
	for _, ext := range r.agent().Extensions {
		if ext.Notices == nil {
			continue
		}
		notices, err := ext.Notices(ctx, r.view())
		if err != nil {
			return fmt.Errorf("agent: notices: %w", err)
		}
		if err := r.notice(ctx, notices); err != nil {
			return err
		}
	}
	if r.state.blank {
		return r.notice(ctx, []tool.Notice{{Source: "empty", Text: "Your reply was empty. Go on with the task or, if it is done, give your answer."}})
	}
	return nil
}

func (r *run) notice(ctx context.Context, notices []tool.Notice) error {
	var events []logjson.Event
	for _, n := range notices {
		m := &logjson.Message{Role: llm.User, Parts: cleanParts([]llm.Part{llm.Text(r.runner.scrub(n.Text))}), Source: cleanText(n.Source), State: cleanState(n.State)}
		if m.Source == "" || m.Source == sourceHistory {
			m.Source = "notice" // or it would pass for the user's
		}
		if len(m.Parts) > 0 || len(m.State) > 0 {
			events = append(events, logjson.Event{Kind: logjson.KindMessage, Message: m})
		}
	}
	return r.record(ctx, events...)
}

func cleanState(state map[string]string) map[string]string {
	if len(state) == 0 {
		return nil
	}
	clean := make(map[string]string, len(state))
	for k, v := range state {
		clean[cleanText(k)] = cleanText(v)
	}
	return clean
}

// configure logs the model, the system prompt and the tools if they changed.
func (r *run) configure(ctx context.Context) error {
	offered, _, err := r.tools(ctx)
	if err != nil {
		return err
	}
	a := r.agent()
	c := &logjson.Config{Model: a.Model.Info().String(), System: a.Instructions, Tools: tool.Specs(offered)}
	if mode := r.mode(); mode != nil && mode.Instructions != "" {
		if c.System != "" {
			c.System += "\n\n"
		}
		c.System += mode.Instructions
	}
	c.System = cleanText(c.System)
	for i := range c.Tools {
		c.Tools[i].Description = cleanText(c.Tools[i].Description)
	}
	old := r.state.config
	if old != nil && old.Model == c.Model && old.System == c.System && slices.EqualFunc(old.Tools, c.Tools, sameSpec) {
		return nil
	}
	return r.record(ctx, logjson.Event{Kind: logjson.KindConfig, Config: c})
}

func sameSpec(a, b llm.ToolSpec) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}
