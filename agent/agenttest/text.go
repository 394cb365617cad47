package agenttest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hardy/hardy/llm"
)

func renderPrompt(system string, tools []llm.ToolSpec) string {
	var b bytes.Buffer
	fmt.Fprintf(&b, "---- system\n%s\n\n", system)
	for _, t := range tools {
		fmt.Fprintf(&b, "---- tool %s\n%s\n", t.Name, t.Description)
		if json.Indent(&b, t.Schema, "", "  ") != nil {
			b.Write(t.Schema)
		}
		b.WriteString("\n\n")
	}
	return b.String()
}

func renderMessage(role llm.Role, parts []llm.Part) string {
	var b strings.Builder
	fmt.Fprintf(&b, "---- %s\n", role)
	for _, p := range parts {
		if p.File != nil {
			fmt.Fprintf(&b, "[%s, %d bytes]", p.File.MediaType, len(p.File.Data))
		}
		b.WriteString(p.Text + "\n")
	}
	return b.String() + "\n"
}

// diff returns a unified diff of two texts that end in newlines. Each hunk is
// headed by the section that it begins in, such as a tool's.
func diff(want, got string) string {
	if want == got {
		return ""
	}
	unified, _ := udiff.ToUnifiedDiff("", "", want, udiff.Lines(want, got), udiff.DefaultContextLines) // the edits are of want
	marks := map[udiff.OpKind]string{udiff.Equal: "  ", udiff.Delete: "- ", udiff.Insert: "+ "}
	lines := strings.Split(want, "\n")
	var b strings.Builder
	for _, h := range unified.Hunks {
		section := ""
		for _, line := range lines[:h.FromLine] {
			if name, ok := strings.CutPrefix(line, "----"); ok {
				section = name
			}
		}
		b.WriteString("@@" + visible(section) + "\n")
		for _, line := range h.Lines {
			b.WriteString(marks[line.Kind] + visible(strings.TrimSuffix(line.Content, "\n")) + "\n")
		}
	}
	return b.String()
}

// visible quotes a line that has something which a terminal would hide or obey.
func visible(line string) string {
	if strings.HasSuffix(line, " ") || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !strconv.IsPrint(r) }) {
		return strconv.Quote(line)
	}
	return line
}
