package web_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/web"
)

func Example() {
	tools := []tool.Tool{web.Fetch(nil)}
	if key := os.Getenv("TAVILY_API_KEY"); key != "" {
		tools = append(tools, web.Search(key, nil))
	}
	fmt.Println(tools[0].Spec().Name)
	// Output: fetch_url
}

func ExampleFetch() {
	fetch := web.Fetch(&web.FetchOptions{Allow: func(u *url.URL) error {
		if u.Hostname() != "go.dev" {
			return errors.New("only go.dev may be fetched")
		}
		return nil
	}})

	call := llm.Call{Name: "fetch_url", Arguments: `{"url": "https://example.invalid/"}`}
	fmt.Println(tool.Run(context.Background(), []tool.Tool{fetch}, call, llm.FinishStop).Text)
	// Output: only go.dev may be fetched
}
