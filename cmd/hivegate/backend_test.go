package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBackendSaysWhereTheLoginGoes(t *testing.T) {
	admin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer admin.Close()
	root := newRootCommand()
	root.SetArgs([]string{"backend", "list", "--admin", admin.URL})
	assert.ErrorContains(t, root.ExecuteContext(t.Context()), "HIVEGATE_ADMIN_LOGIN")
}
