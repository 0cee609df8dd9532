package console

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/hivegate/hivegate/internal/audit"
)

// number reads a whole parameter from 1 to limit.
func number(r *http.Request, name string, fallback, limit int) (int, error) {
	text := cmp.Or(r.PathValue(name), r.URL.Query().Get(name))
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > limit {
		return 0, mistake(http.StatusBadRequest, "%s must be a number from 1 to %d, not %q", name, limit, text)
	}
	return n, nil
}

func period(r *http.Request, fallback time.Duration) (time.Duration, error) {
	text := r.URL.Query().Get("since")
	if text == "" {
		return fallback, nil
	}
	length, err := audit.ParsePeriod(text)
	if err != nil {
		return 0, mistake(http.StatusBadRequest, "since: %v", err)
	}
	return length, nil
}
