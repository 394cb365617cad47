//go:build unix

package main

import (
	"net/http/httptest"
	"testing"
)

func TestAllDoTheSameWork(t *testing.T) {
	server := httptest.NewServer(handler(true))
	defer server.Close()
	for _, c := range contenders() {
		if _, _, err := measure(t.Context(), c, server.URL, 3, 1); err != nil {
			t.Error(err)
		}
	}
}
