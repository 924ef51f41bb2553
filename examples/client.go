// Usage: go run examples/client.go [MODEL] [PROMPT]
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

type event struct {
	Type, Text, Reason string
	Failure            struct{ Detail string }
}

func main() {
	flag.Parse()
	body, _ := json.Marshal(map[string]any{
		"model":    cmp.Or(flag.Arg(0), "demo/hello"),
		"messages": []map[string]string{{"role": "user", "content": cmp.Or(flag.Arg(1), "Hi")}},
	})
	url := cmp.Or(os.Getenv("LASTWORD_URL"), "127.0.0.1:5278") + "/v1/stream"
	if !strings.Contains(url, "://") {
		url = "http://" + url
	}
	request, err := http.NewRequest("POST", url, bytes.NewReader(body))
	if err != nil {
		finish(1, "%v", err)
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("LASTWORD_TOKEN"))

	// The default client has no Timeout. One that is set also covers reading the stream.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		lost(err)
	}
	if response.StatusCode != http.StatusOK {
		rejection, _ := io.ReadAll(response.Body)
		finish(1, "rejected: %s", rejection)
	}

	// Not a bufio.Scanner: it stops at 64 KiB a line, and the verdict's line holds the whole answer.
	lines := bufio.NewReader(response.Body)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			lost(err)
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var e event
		if err := json.Unmarshal(data, &e); err != nil {
			lost(err)
		}
		switch e.Type {
		case "text":
			fmt.Print(e.Text)
		case "completed":
			finish(0, "completed: %s", e.Reason)
		case "incomplete":
			finish(2, "incomplete: %s. The text above is not the whole answer.", e.Reason)
		case "failed":
			finish(3, "failed: %s. %s", e.Reason, e.Failure.Detail)
		case "interrupted":
			finish(4, "interrupted: %s. A retry may bill twice.", e.Reason)
		}
	}
}

func lost(err error) {
	finish(4, "no verdict: the connection to lastword was lost (%v). Treat the call as interrupted.", err)
}

func finish(code int, format string, values ...any) {
	fmt.Fprintf(os.Stderr, "\n"+format+"\n", values...)
	os.Exit(code)
}
