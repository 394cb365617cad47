package parsejson

import "strings"

// framing is markup that stands around calls and says nothing itself.
var framing = []string{
	"</tool_call>", "</tool_calls>", "</function_call>", "</TOOLCALL>", "</function>",
	"<function_calls>", "</function_calls>", "<｜DSML｜function_calls>", "</｜DSML｜function_calls>",
	"<｜DSML｜tool_calls>", "</｜DSML｜tool_calls>", "<minimax:tool_call>", "</minimax:tool_call>",
	"<seed:tool_call>", "</seed:tool_call>",
	"<｜tool▁calls▁begin｜>", "<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "<｜end▁of▁sentence｜>",
	"<|tool_calls_section_begin|>", "<|tool_call_end|>", "<|tool_calls_section_end|>",
	"<|call|>", "<|im_end|>", "<|eom_id|>", "<|eot_id|>", "<|endoftext|>", "<|observation|>", "<|python_end|>", "</s>",
}

// markup reads one call, list of calls or piece of framing.
func (r *reader) markup() bool {
	switch {
	case r.take(framing...):
		return true
	case r.take("<tool_call>"): // Hermes, Qwen, GLM
		return r.tagged("</tool_call>")
	case r.take("<tool_calls>", "<function_call>", "<TOOLCALL>"):
		return r.tagged("</")
	case r.take("[TOOL_CALLS]"): // Mistral
		return r.tagged("[TOOL_CALLS]")
	case r.take("<|python_tag|>", "<|python_start|>", "<|tool_call|>", "<|tool_call_start|>"): // Llama and others
		return r.tagged("<|")
	case r.take("<function="):
		return r.function()
	case r.take("<invoke "):
		return r.invoke(invokeXML)
	case r.take("<｜DSML｜invoke "):
		return r.invoke(dsml)
	case r.take("<｜tool▁call▁begin｜>"):
		return r.deepSeek()
	case r.take("<|tool_call_begin|>"):
		return r.kimi()
	}
	return r.harmony()
}

// tagged reads what follows a tag that several families share: JSON that names
// the tool, or the tool's name and then its arguments in one of three forms.
func (r *reader) tagged(stop string) bool {
	if r.peek() == '<' {
		return true // the tag only frames other markup
	}
	start := r.pos
	if r.take("[") && isLetter(r.peek()) {
		return r.pythonCalls()
	}
	if r.pos = start; oneOf(r.peek(), "{[`") {
		return r.envelopes(false, stop)
	}
	name := r.name()
	if r.take("[CALL_ID]") {
		r.name()
	}
	switch {
	case name == "":
		return false
	case at(r.text, r.pos) == '(':
		r.pos = start
		return r.pythonCalls()
	case r.take("[ARGS]") || r.peek() == '{':
		return r.arguments(name, stop)
	case r.peek() == '<' && stop == "</tool_call>":
		return r.parameters(name, glm)
	}
	return false
}

// function reads Llama's <function=NAME>{…} and Qwen's <function=NAME><parameter=….
func (r *reader) function() bool {
	name, ok := r.attribute()
	if !ok || !r.take(">") && r.peek() != '{' {
		return false
	}
	if r.peek() == '{' {
		return r.arguments(name, "</function>")
	}
	return r.parameters(name, qwen)
}

// invoke reads <invoke name="NAME"><parameter name=….
func (r *reader) invoke(d *dialect) bool {
	if !r.take("name=") {
		return false
	}
	name, ok := r.attribute()
	return ok && r.take(">") && r.parameters(name, d)
}

// attribute reads a name that may be in quotes.
func (r *reader) attribute() (string, bool) {
	quoted := r.take(`"`, "'")
	name := r.name()
	return name, name != "" && (!quoted || r.take(`"`, "'"))
}

// deepSeek reads function<sep>NAME and fenced JSON, or, from V3.1, NAME<sep>{…}.
func (r *reader) deepSeek() bool {
	name := r.name()
	if !r.take("<｜tool▁sep｜>") {
		return false
	}
	if name == "function" && r.peek() != '{' {
		name = r.name()
	}
	return r.arguments(name, "<｜tool▁call▁end｜>")
}

// kimi reads functions.NAME:INDEX<|tool_call_argument_begin|>{…}.
func (r *reader) kimi() bool {
	name := r.name()
	if r.take(":") {
		r.name()
	}
	return r.take("<|tool_call_argument_begin|>") && r.arguments(name, "<|tool_call_end|>")
}

// harmony reads a message whose header has a recipient, to=functions.NAME,
// before or after the channel.
func (r *reader) harmony() bool {
	rest := r.text[r.pos:min(len(r.text), r.pos+maxTag)]
	if prefixLen(rest, "<|start|>assistant", "<|channel|>", "to=functions.") == 0 {
		return false
	}
	header, _, whole := strings.Cut(rest, "<|message|>")
	start, recipient := r.pos, strings.Index(header, "to=")
	if !whole || recipient < 0 || strings.Contains(header, "\n") || strings.Contains(header, "<|channel|>final") {
		return false
	}
	r.pos += recipient + len("to=")
	name := r.name()
	r.pos = start + len(header) + len("<|message|>")
	return r.arguments(name, "<|")
}

// pythonCalls reads NAME(KEY=VALUE, …), any number of times, and the bracket
// that closes the list.
func (r *reader) pythonCalls() bool {
	for {
		start := r.pos
		name := strings.TrimSuffix(r.name(), ".call")
		if name == "" || at(r.text, r.pos) != '(' {
			return false
		}
		result, ok := r.object("<|")
		if !ok {
			return false
		}
		r.add(Call{Name: name, Arguments: result.JSON, Truncated: result.Truncated}, start)
		if !r.take(",") || r.peek() == ']' {
			r.take("]")
			return true
		}
	}
}
