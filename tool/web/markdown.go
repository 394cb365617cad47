package web

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Markdown repeats what HTML says once: the indentation of a list, the padding
// of a table, the base of a link. These limits keep a small page from becoming
// a huge text. Past them the words stay and the structure goes.
const (
	maxIndent    = 12
	maxCells     = 50_000
	maxLinkBytes = 4 << 20
)

// markdown converts a page. It returns when ctx is done, though the parts of
// the conversion that cannot be interrupted then finish in the background.
func markdown(ctx context.Context, source string, pageURL *url.URL) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if v := recover(); v != nil { // no page may end the program
				err = fmt.Errorf("%v", v)
			}
			done <- err
		}()
		text, err = convert(ctx, source, pageURL)
	}()
	select {
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("the page cannot be read: %w", err)
		}
		return text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func convert(ctx context.Context, source string, pageURL *url.URL) (string, error) {
	doc, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	c := cleaner{base: pageURL}
	c.clean(doc, 0)

	// A model needs no backslashes, and working them out takes quadratic time.
	conv := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithHeaderPromotion(true)),
	))
	conv.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess // skip the rest
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	out, err := conv.ConvertNode(doc)
	if err != nil {
		return "", err
	}
	text := string(out)
	if c.title != "" && text != "" {
		text = "Title: " + c.title + "\n\n" + text
	}
	return text, ctx.Err()
}

// A cleaner readies a document for conversion.
type cleaner struct {
	base      *url.URL
	rebased   bool
	title     string
	linkBytes int
	cells     int
}

func (c *cleaner) clean(n *html.Node, indent int) {
	switch n.DataAtom {
	case atom.Title:
		if c.title == "" && n.FirstChild != nil {
			c.title = strings.Join(strings.Fields(n.FirstChild.Data), " ")
		}
	case atom.Base:
		if u, err := c.base.Parse(attribute(n, "href")); err == nil && !c.rebased && checkURL(u) == nil {
			c.base, c.rebased = u, true
		}
	case atom.A:
		c.resolve(n, "href")
	case atom.Img:
		if c.resolve(n, "src"); attribute(n, "src") == "" {
			n.Type, n.Data, n.DataAtom = html.TextNode, attribute(n, "alt"), 0
		}
	case atom.Ul, atom.Ol, atom.Blockquote:
		if indent++; indent > maxIndent {
			flatten(n)
		}
	case atom.Table:
		indent++
		if cells := gridSize(n); c.cells+cells <= maxCells && indent <= maxIndent {
			c.cells += cells
		} else {
			flatten(n)
		}
	}
	for _, child := range slices.Collect(n.ChildNodes()) {
		if child.Type == html.CommentNode || slices.Contains(unread, child.DataAtom) {
			n.RemoveChild(child)
		} else {
			c.clean(child, indent)
		}
	}
	joinText(n)
}

// unread lists the elements that are not part of a page's text.
var unread = []atom.Atom{
	atom.Nav, atom.Svg, atom.Template, atom.Select, atom.Script, atom.Style,
	atom.Link, atom.Meta, atom.Iframe, atom.Noscript, atom.Input, atom.Textarea,
}

// joinText merges the runs of text that removals leave among n's children,
// which the converter would do in quadratic time.
func joinText(n *html.Node) {
	for first := range n.ChildNodes() {
		if first.Type != html.TextNode {
			continue
		}
		texts := []string{first.Data}
		for next := first.NextSibling; next != nil && next.Type == html.TextNode; next = first.NextSibling {
			texts = append(texts, next.Data)
			n.RemoveChild(next)
		}
		first.Data = strings.Join(texts, "")
	}
}

// resolve makes a link absolute, or empties it if the model cannot follow it.
func (c *cleaner) resolve(n *html.Node, key string) {
	for i, a := range n.Attr {
		if a.Key != key {
			continue
		}
		n.Attr[i].Val = ""
		link := strings.TrimSpace(a.Val)
		if c.linkBytes > maxLinkBytes || link == "" || link[0] == '#' {
			continue
		}
		if u, err := c.base.Parse(link); err == nil && (u.Scheme == "mailto" || checkURL(u) == nil) {
			n.Attr[i].Val = u.String()
			c.linkBytes += len(n.Attr[i].Val)
		}
	}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// gridSize returns a bound on the cells of a table once its rows are padded
// and its spans filled.
func gridSize(t *html.Node) int {
	rows, columns, tallest, spanning := 0, 0, 0, 0
	for row := range t.Descendants() {
		if row.DataAtom != atom.Tr {
			continue
		}
		width := 0
		for cell := range row.ChildNodes() {
			if cell.Type != html.ElementNode {
				continue
			}
			across, _ := strconv.Atoi(attribute(cell, "colspan")) // absent is 0
			down, _ := strconv.Atoi(attribute(cell, "rowspan"))
			across = min(max(across, 1), maxCells)
			if width += across; down > 1 {
				tallest, spanning = max(tallest, min(down, maxCells)), max(spanning, across)
			}
		}
		rows, columns = rows+1, max(columns, width)
		if float64(rows+tallest)*float64(columns+spanning) > maxCells {
			return maxCells + 1
		}
	}
	return (rows + tallest) * (columns + spanning)
}

// flatten makes plain blocks of a list, quotation or table and its own parts.
func flatten(n *html.Node) {
	n.Data, n.DataAtom = "div", atom.Div
	for child := range n.ChildNodes() {
		switch child.DataAtom {
		case atom.Li, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th:
			flatten(child)
		}
	}
}
