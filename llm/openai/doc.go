// Package openai speaks OpenAI's two protocols. [Chat] is chat completions,
// which nearly every vendor and local server offers. [Responses] is the newer
// one, and the only one in which OpenAI's models keep their reasoning from one
// tool call to the next.
//
// The clients read no environment variables; package connect does.
package openai
