//go:build unix

package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

const (
	deltas   = 50
	system   = "You are a careful coding agent."
	prompt   = "Read the files."
	toolName = "read_file"
	toolHelp = "Read a file."
	schemaOf = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`
)

type arguments struct {
	Path string `json:"path"`
}

// content returns the 2 KB that the tool reads.
func content(path string) string {
	return (path + "\n" + strings.Repeat("\tif err := step(ctx, \"name\"); err != nil { return err }\n", 40))[:2048]
}

// A tally is the work that a loop was seen to do.
type tally struct{ deltas, calls int }

// chat answers POST /{steps}/chat/completions. Every reply has the text deltas
// and, until the history has steps-1 results, a call in five fragments. Each
// event is flushed, as by a real server. Padded events each have a random
// member, as OpenAI's do.
func chat(w http.ResponseWriter, r *http.Request, padded bool) {
	steps, _ := strconv.Atoi(r.PathValue("steps"))
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	done := bytes.Count(body, []byte(`"tool_call_id"`))
	if len(body) < done*2048 {
		http.Error(w, "the history is incomplete", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(rest string) {
		if padded {
			rest += `,"obfuscation":"` + rand.Text()[:10] + `"`
		}
		fmt.Fprintf(w, `data: {"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1,"model":"bench",%s}`+"\n\n", done, rest)
		w.(http.Flusher).Flush()
	}
	delta := func(d, finish string) {
		event(`"choices":[{"index":0,"delta":` + d + `,"finish_reason":` + finish + `}]`)
	}

	delta(`{"role":"assistant","content":"word "}`, "null")
	for range deltas - 1 {
		delta(`{"content":"word "}`, "null")
	}
	finish := `"stop"`
	if done < steps-1 {
		finish = `"tool_calls"`
		delta(fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":"{\"pa"}}]}`, done, toolName), "null")
		for _, fragment := range []string{`th":`, `"src/`, fmt.Sprint("file", done), `.go"}`} {
			delta(fmt.Sprintf(`{"tool_calls":[{"index":0,"function":{"arguments":%q}}]}`, fragment), "null")
		}
	}
	delta(`{}`, finish)
	event(fmt.Sprintf(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":60,"total_tokens":%d}`, len(body)/4, len(body)/4+60))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func handler(padded bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{steps}/chat/completions", func(w http.ResponseWriter, r *http.Request) { chat(w, r, padded) })
	return mux
}

// serve prints its URL and serves until its input ends.
func serve(padded bool) error {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", ln.Addr())
	go func() { _ = http.Serve(ln, handler(padded)) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// startServer runs the server in another process, so that its time is not counted.
func startServer() (url string, stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	cmd := exec.Command(self, append([]string{"-serve"}, os.Args[1:]...)...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	url, err = bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(url), func() { in.Close(); _ = cmd.Wait() }, err
}
