// Package hardy is a library for LLM agents that keep going: through broken
// tool calls, full context windows, provider faults, restarts and long waits
// for a person.
//
// This package is only the map. Start at
// [github.com/hardy/hardy/agent].
//
//	parsejson      mends tool calls, or refuses; standard library only
//	llm            Model, Message, Usage, Error, Retry, Fallback; standard library only
//	  openai       chat completions and Responses
//	  anthropic    Messages
//	  gemini       generateContent
//	  langchain    any langchaingo model or tool
//	  catalog      context windows and prices
//	  connect      a Model from "provider/model" and the environment
//	  llmtest      a scripted model, a strict server, a conformance check
//	tool           tools from typed functions; policies; extensions
//	  files shell git web mcp review
//	compact        ways to shorten a history
//	logjson        the session log; stores in memory and in files
//	  archive      full-text search of logs, and the recall tool
//	  postgres     a store for many machines
//	  storetest    a conformance check for stores
//	  ingest       Claude Code and Codex logs as events
//	  analyze      costs, findings and grades
//	agent          Agent, Runner, Session: the loop, people, modes, sub-agents
//	  prompt       agent files, skills, rules and memory, loaded when needed
//	  agenttest    prompt snapshots, and logs replayed as tests
//	  otel         OpenTelemetry spans and metrics
//	  temporal     sessions as workflows; a module of its own
//	examples       coder, poet, analyzer, refunds
//
// Imports point one way: parsejson and llm, then tool, compact and logjson,
// then agent. The indented packages are optional, and a program pays only for
// those that it imports.
package hardy
